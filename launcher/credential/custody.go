package credential

import (
	"crypto/rand"
	"encoding/base64"
	"math/big"
	"net/url"
	"slices"
	"strings"

	"corral/profiles"
	"corral/sandbox/egress"
)

// Secrets are those of one run.
type Secrets []*Secret

// A Secret is a profile's, with its value.
type Secret struct {
	profiles.Secret
	Name, StandIn string

	value  string
	hosts  []egress.Host
	echoes []echo
}

// New makes a stand-in for a value.
func New(name string, rules profiles.Secret, value string) *Secret {
	const alphabet, leastRandom = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789", 8
	prefix := Prefix(value)
	if len(value)-len(prefix) < leastRandom {
		prefix = ""
	}
	standIn := []byte(prefix)
	for len(standIn) < len(value) {
		n, _ := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet)))) // it never fails
		standIn = append(standIn, alphabet[n.Int64()])
	}
	s := &Secret{Secret: rules, Name: name, StandIn: string(standIn), value: value, hosts: rules.Targets()}
	inJSON := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value)
	forms := []string{value, url.QueryEscape(value), url.PathEscape(value), inJSON, strings.ReplaceAll(inJSON, "/", `\/`)}
	for _, form := range slices.Compact(slices.Sorted(slices.Values(forms))) {
		s.echoes = append(s.echoes, newEcho(form, s.StandIn, len(prefix)))
	}
	// In a Basic login it may start at any of base64's three offsets.
	for skip := 0; skip < 3 && rules.Query == ""; skip++ {
		inner := func(text string) string {
			return base64.StdEncoding.EncodeToString([]byte(text[skip : skip+(len(text)-skip)/3*3]))
		}
		s.echoes = append(s.echoes, newEcho(inner(value), inner(s.StandIn), 0))
	}
	return s
}

// HeldIn returns the name of a secret whose real value is in one of the texts, or "".
func (all Secrets) HeldIn(texts ...string) string {
	for _, s := range all {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, s.value) }) {
			return s.Name
		}
	}
	return ""
}

// Intercepts returns what the gateway must do for the secrets' hosts.
func (all Secrets) Intercepts() (intercepts []egress.Intercept) {
	for _, s := range all {
		for _, host := range s.hosts {
			intercepts = append(intercepts, egress.Intercept{Host: host, Request: all.request, Response: all.response})
		}
	}
	return intercepts
}
