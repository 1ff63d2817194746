package clues

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"corral/launcher/wordlist"
	"corral/profiles/catalog"
	"corral/sandbox/egress"
)

// A review stays short. A host that is left out is asked about when the server connects.
const (
	mostOwn    = 10
	fewOwn     = 5 // past these, only the likely ones are added
	mostOthers = 5
)

const (
	// citedDomains are named in examples, schemas and error messages, and are not called.
	citedDomains = "example.com example.org example.net test.com foo.com domain.com company.com yourdomain.com " +
		"json-schema.org w3.org schema.org ietf.org rfc-editor.org iana.org apache.org opensource.org mozilla.org " +
		"whatwg.org openapis.org purl.org openxmlformats.org nodejs.org python.org stackoverflow.com " +
		"opentelemetry.io feross.org github.io readthedocs.io"
	// pageLabels begin the names of sites for people.
	pageLabels = "help support blog status community forum developer developers learn schemas console dashboard"
	// sampleWords mark a name that stands for the user's own, or one that only the service's makers use.
	sampleWords = "example your my mycompany yourcompany company acme foo xxx test staging mock"
	// reportLabels begin the names that may take telemetry or answer update checks, and may be an API.
	reportLabels = "analytics metrics events stats usage track collect collector ingest logs sentry posthog update updates version"
	// frontLabels begin the names that most calls to a service go to.
	frontLabels = "api www oauth2 oauth auth login accounts graph"
)

// A candidate is a host with its place in the list, lowest first.
type candidate struct {
	Host
	rank int
}

// choose makes a short list of what a server's own code and its service's libraries name.
func choose(service Service, own, libraries map[mention]string, settings map[string]string) []Host {
	var candidates []candidate
	for m, file := range own {
		if c, worthShowing := weigh(service, m, file, settings); worthShowing {
			candidates = append(candidates, c)
		}
	}
	for m, file := range libraries {
		if c, worthShowing := weigh(service, m, file, settings); worthShowing && c.Own {
			c.rank++
			candidates = append(candidates, c)
		}
	}
	candidates = withHTTPS(candidates)
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.Pattern, b.Pattern), cmp.Compare(a.File, b.File))
	})
	var owned, others []Host
	seen := map[string]bool{}
	for _, c := range candidates {
		switch {
		case seen[c.Pattern]:
		case c.Own && c.rank >= rankOther && len(owned) >= fewOwn:
		case c.Own:
			owned = append(owned, c.Host)
		default:
			others = append(others, c.Host)
		}
		seen[c.Pattern] = true
	}
	return slices.Concat(owned[:min(len(owned), mostOwn)], others[:min(len(others), mostOthers)])
}

func weigh(service Service, m mention, file string, settings map[string]string) (c candidate, worthShowing bool) {
	c.Pattern = m.pattern(service, settings)
	c.File = file
	c.Private = m.name == "localhost"
	if _, err := egress.ParseHost(c.Pattern, c.Private); err != nil {
		return c, false
	}
	if c.Private {
		c.rank = rankOther
		return c, m.port != "80" && m.port != ""
	}
	domain := domainOf(m.name)
	subdomain := strings.TrimSuffix(m.name, domain)
	if domain == "" || wordlist.Has(citedDomains, domain) || catalog.IsTelemetry(m.name) {
		return c, false
	}
	first, _, _ := strings.Cut(subdomain, ".")
	isSample := slices.ContainsFunc(catalog.WordsOf(subdomain), func(word string) bool { return wordlist.Has(sampleWords, word) })
	if isSample || wordlist.Has(pageLabels, first) {
		return c, false
	}
	c.rank = rankOf(service, m, subdomain)
	if !service.Owns(m.name) {
		isPage := first == "docs" || wordlist.Has(sharedSites, strings.TrimPrefix(m.name, "www."))
		return c, !m.bare && !isPage
	}
	mayTakeReports := wordlist.Has(reportLabels, first) && !service.isCalled(first)
	c.Own = !mayTakeReports && !isTooWide(c.Pattern)
	return c, true
}

// isTooWide reports whether a wildcard would take in strangers' hosts, as *.s3.amazonaws.com does, or telemetry.
func isTooWide(pattern string) bool {
	name, _, _ := strings.Cut(pattern, ":")
	parent, isWildcard := strings.CutPrefix(name, "*.")
	if !isWildcard {
		return false
	}
	return isRented(parent) || catalog.HasTelemetryBeneath(parent)
}

// withHTTPS adds the secure port for each of the service's plain hosts, which as a rule redirect there.
func withHTTPS(candidates []candidate) []candidate {
	for _, c := range slices.Clone(candidates) {
		if name, isPlain := strings.CutSuffix(c.Pattern, ":80"); isPlain && c.Own {
			c.Pattern = name
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// The ranks leave room for a library's hosts after the server's own.
const (
	rankNamed = 2 * iota // as gmail.googleapis.com is, for a Gmail server
	rankFront
	rankOther
	rankUnlikely
)

func rankOf(service Service, m mention, subdomain string) int {
	first, _, _ := strings.Cut(subdomain, ".")
	switch {
	case m.port != "" && m.port != "80":
		return rankUnlikely
	case service.isCalled(first):
		return rankNamed
	case m.template, subdomain == "", wordlist.Has(frontLabels, first), slices.Contains(catalog.WordsOf(subdomain), "api"):
		return rankFront
	case m.bare:
		return rankUnlikely
	}
	return rankOther
}

// pattern completes a template from the entry, or else with a wildcard.
func (m mention) pattern(service Service, settings map[string]string) string {
	pattern := m.name
	if m.template {
		pattern = cmp.Or(labelFor(m.blank, service, settings), "*") + "." + m.name
	}
	if m.port != "" {
		pattern += ":" + m.port
	}
	return pattern
}

// labelFor returns the value of the variable that is named like an expression, as ATLASSIAN_SITE_NAME is like ${siteName}.
func labelFor(expression string, service Service, settings map[string]string) string {
	words := slices.DeleteFunc(catalog.WordsOf(expression), func(word string) bool {
		return word == "name" || wordlist.Has(commonWords, word) || service.isCalled(word)
	})
	label := regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]*$`)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		alike := slices.ContainsFunc(catalog.WordsOf(name), func(word string) bool { return slices.Contains(words, word) })
		if alike && label.MatchString(settings[name]) {
			return strings.ToLower(settings[name])
		}
	}
	return ""
}
