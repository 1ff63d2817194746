package clues

import (
	"net/url"
	"slices"
	"strings"

	"corral/launcher/wordlist"
	"corral/profiles/catalog"

	"golang.org/x/net/publicsuffix"
)

// commonWords are in the names of packages and variables, and name no service.
const commonWords = "mcp server servers modelcontextprotocol model context protocol api apis sdk cli client tool tools " +
	"app index main src dist build node python python3 js ts py the for and with ask dev developer devtools official " +
	"local remote web search docs documentation data file files agent ai auth oauth access personal private public " +
	"token key secret pat password pass bearer bot user admin service account refresh session credentials id db " +
	"example test demo www http https json schema core common"

// A family is a vendor whose products, domains and libraries do not share one name.
type family struct{ products, domains, libraries string }

var families = [...]family{
	{"google gmail gdrive gcal gsheets gcp gemini youtube bigquery firebase", "googleapis.com google.com", "google googleapis"},
	{"atlassian jira confluence", "atlassian.net atlassian.com", "atlassian"},
	{"aws awslabs", "amazonaws.com aws.amazon.com aws.com api.aws", ""},
	{"microsoft outlook onedrive sharepoint m365 ms365 azure", "microsoft.com microsoftonline.com azure.com", "microsoft msal"},
	{"github gh", "github.com", "octokit"},
	{"hubspot", "hubapi.com", ""},
	{"shopify", "myshopify.com", ""},
	{"hn hackernews", "ycombinator.com hn.algolia.com hacker-news.firebaseio.com", ""},
	{"twitter", "x.com", ""},
	{"wikipedia", "wikimedia.org", ""},
	{"huggingface hf", "huggingface.co hf.co", "huggingface"},
}

// sharedSites hold the pages of any package, so a homepage there says nothing.
const sharedSites = "github.com gitlab.com bitbucket.org codeberg.org modelcontextprotocol.io"

// A Service is what a server's name, homepage and credential variables point at.
type Service struct {
	words     []string
	domains   []string
	libraries []string
}

func newService(names, credentials []string, homepage string) (s Service) {
	for _, name := range slices.Concat(names, credentials) {
		s.words = append(s.words, tellingWords(name)...)
	}
	for _, f := range families {
		if slices.ContainsFunc(s.words, func(word string) bool { return wordlist.Has(f.products, word) }) {
			s.domains = append(s.domains, strings.Fields(f.domains)...)
			s.libraries = append(s.libraries, strings.Fields(f.libraries)...)
		}
	}
	if u, err := url.Parse(homepage); err == nil {
		site, err := publicsuffix.EffectiveTLDPlusOne(strings.ToLower(u.Hostname()))
		isRegistryPage := strings.HasPrefix(u.Path, "/package/") || strings.HasPrefix(u.Path, "/project/")
		if err == nil && !wordlist.Has(sharedSites, site) && !isRegistryPage {
			s.domains = append(s.domains, site)
		}
	}
	return s
}

// tellingWords returns the words of a name that may be a service's, and each pair of neighbours as one.
func tellingWords(name string) (telling []string) {
	words := catalog.WordsOf(name)
	for i, word := range words {
		if i > 0 && slices.ContainsFunc(words[i-1:i+1], isTelling) {
			telling = append(telling, words[i-1]+word)
		}
		word = strings.TrimSuffix(word, "mcp")
		if isTelling(word) {
			telling = append(telling, word)
		}
	}
	return telling
}

func isTelling(word string) bool { return len(word) > 1 && !wordlist.Has(commonWords, word) }

// Owns reports whether a host's name is the service's. Only the label that was registered counts,
// since anyone can put a service's name before a domain of their own.
func (s Service) Owns(name string) bool {
	if slices.ContainsFunc(s.domains, func(domain string) bool { return name == domain || strings.HasSuffix(name, "."+domain) }) {
		return true
	}
	label, _, _ := strings.Cut(domainOf(name), ".")
	return s.isCalled(label)
}

// NamedIn reports whether a word of a variable's or a folder's name is the service's.
func (s Service) NamedIn(name string) bool {
	return slices.ContainsFunc(tellingWords(name), s.isCalled)
}

func (s Service) hasLibrary(name string) bool {
	isLibrary := func(word string) bool { return slices.Contains(s.libraries, word) }
	return s.NamedIn(name) || slices.ContainsFunc(catalog.WordsOf(name), isLibrary)
}

// isCalled takes "acme", and also "acmeapi" and "getacme".
func (s Service) isCalled(label string) bool {
	label = strings.ReplaceAll(label, "-", "")
	spells := func(word string) bool {
		before, after, found := strings.Cut(label, word)
		fitsBefore := before == "" || wordlist.Has("get use api py", before)
		fitsAfter := after == "" || wordlist.Has("api apis hq app ai js map", after)
		return found && fitsBefore && fitsAfter
	}
	return slices.ContainsFunc(s.words, spells)
}

// domainOf returns the domain that was registered for a name, or "" if it ends in no top-level domain.
// For acme.vercel.app that is vercel.app.
func domainOf(name string) string {
	suffix, official := publicsuffix.PublicSuffix(name)
	for !official {
		_, parent, found := strings.Cut(suffix, ".")
		if !found {
			return ""
		}
		suffix, official = publicsuffix.PublicSuffix(parent)
	}
	rest, found := strings.CutSuffix(name, "."+suffix)
	if !found {
		return ""
	}
	return rest[strings.LastIndexByte(rest, '.')+1:] + "." + suffix
}

// isRented reports whether the names beneath this one are known to belong to strangers.
func isRented(name string) bool {
	suffix, _ := publicsuffix.PublicSuffix("any." + name)
	return len(suffix) >= len(name) || name == "amazonaws.com"
}
