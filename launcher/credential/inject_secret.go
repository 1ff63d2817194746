package credential

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"corral/sandbox/egress"
)

// A place is a part of a request that can carry a credential.
type place struct {
	what  string
	named func(*Secret) string // the name that a profile gives a secret here, or ""
	// A host may take a credential under more names than the profile's. These
	// are the usual ones, as plain writes them.
	usual []string
}

var (
	inHeader = place{
		what:  "the header",
		named: func(s *Secret) string { return s.Header },
		usual: []string{
			"authorization", "privatetoken", "jobtoken", "apikey", "xapikey",
			"xgoogapikey", "xauthtoken", "xaccesstoken", "xsubscriptiontoken",
		},
	}
	inQuery = place{
		what:  "the query key",
		named: func(s *Secret) string { return s.Query },
		usual: []string{
			"accesstoken", "privatetoken", "jobtoken", "oauthtoken", "authtoken",
			"bearertoken", "apikey", "apitoken", "clientsecret", "sentrykey",
		},
	}
)

// An outgoing request is being checked.
type outgoing struct {
	*http.Request
	secrets Secrets // those for its host
	used    Secrets
	echoes  []echo // of what only this request carries
}

// swapStandIns puts real values in place of stand-ins. It refuses a request that could act
// under another credential, with which a server would send data to an account of its own.
func swapStandIns(req *http.Request, all Secrets) ([]echo, error) {
	o := outgoing{Request: req}
	port, _ := strconv.Atoi(cmp.Or(req.URL.Port(), "443")) // the gateway has checked it
	allows := func(h egress.Host) bool { return h.Allows(req.URL.Hostname(), uint16(port)) }
	for _, s := range all {
		if slices.ContainsFunc(s.hosts, allows) {
			o.secrets = append(o.secrets, s)
		}
	}
	for _, step := range []func() error{o.swapHeaders, o.swapQuery, o.checkMethod, o.checkBody} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return o.echoes, nil
}

func (o *outgoing) swapHeaders() error {
	if !slices.ContainsFunc(o.secrets, func(s *Secret) bool { return s.Header == "Cookie" }) {
		o.Header.Del("Cookie") // a session is a credential too
	}
	o.Trailer = nil
	for name, values := range o.Header {
		for i, value := range values {
			swapped, err := o.swap(inHeader, name, value)
			if err != nil {
				return err
			}
			values[i] = swapped
		}
	}
	return nil
}

// swapQuery changes only the bytes of a stand-in.
func (o *outgoing) swapQuery() error {
	pairs := strings.Split(o.URL.RawQuery, "&")
	for i, pair := range pairs {
		// Some hosts end a pair at a semicolon too.
		for part := range strings.SplitSeq(pair, ";") {
			rawName, rawValue, _ := strings.Cut(part, "=")
			name, err := url.QueryUnescape(rawName)
			if err != nil {
				return errors.New("a key of its query is not properly encoded")
			}
			value, err := url.QueryUnescape(rawValue)
			if err != nil {
				value = rawValue
			}
			swapped, err := o.swap(inQuery, name, value)
			if err != nil {
				return err
			}
			if swapped != value && part == pair {
				pairs[i] = rawName + "=" + url.QueryEscape(swapped)
			}
		}
	}
	o.URL.RawQuery = strings.Join(pairs, "&")
	return nil
}

// swap returns what is to be sent for one header or query value.
func (o *outgoing) swap(in place, name, value string) (string, error) {
	misplaced := false // a stand-in goes out as it is, wherever the profile does not name
	for _, s := range o.secrets {
		filled, echoes, isStandIn := s.fill(value)
		if isStandIn && in.named(s) == name {
			o.used = append(o.used, s)
			o.echoes = append(o.echoes, echoes...)
			return filled, nil
		}
		misplaced = misplaced || isStandIn
		if s.Methods != nil && overridesMethod(name) {
			return "", fmt.Errorf("%s %s could change the method, which secrets.%s.methods limits", in.what, name, s.Name)
		}
	}
	if misplaced || value == "" {
		return value, nil
	}
	if o.takesCredential(in, name) || o.hasForeignToken(value) {
		return "", fmt.Errorf("%s %s holds a credential that is not this server's stand-in", in.what, name)
	}
	return value, nil
}

// takesCredential reports whether the host may read a credential under a name.
func (o *outgoing) takesCredential(in place, name string) bool {
	name = plain(name)
	isProfiles := func(s *Secret) bool { return in.named(s) != "" && plain(in.named(s)) == name }
	return slices.Contains(in.usual, name) || slices.ContainsFunc(o.secrets, isProfiles)
}

// hasForeignToken reports whether text has a well-known token in it that is no stand-in.
func (o *outgoing) hasForeignToken(text string) bool {
	for _, s := range o.secrets {
		text = strings.ReplaceAll(text, s.StandIn, " ")
	}
	return Find(text) != ""
}

// checkMethod asks every secret that the request uses. If it uses none, one of the host's must allow the method.
func (o *outgoing) checkMethod() error {
	allows := func(s *Secret) bool { return s.Methods == nil || slices.Contains(s.Methods, o.Method) }
	judges := o.used
	if len(judges) == 0 && !slices.ContainsFunc(o.secrets, allows) {
		judges = o.secrets
	}
	for _, s := range judges {
		if !allows(s) {
			return fmt.Errorf("%.20s is not in secrets.%s.methods", o.Method, s.Name)
		}
	}
	return nil
}

func (o *outgoing) checkBody() error {
	if len(o.used) == 0 && o.ContentLength != 0 {
		return errors.New("it has a body, in which another credential could be, and no stand-in where the profile says")
	}
	return nil
}

// fill puts the real value into a text that is the stand-in: alone or, in a header,
// after a scheme or as half of a Basic login.
func (s *Secret) fill(text string) (filled string, echoes []echo, isStandIn bool) {
	if text == s.StandIn {
		return s.value, nil, true
	}
	if s.Query != "" {
		return "", nil, false
	}
	if scheme, found := strings.CutSuffix(text, " "+s.StandIn); found && isScheme(scheme) {
		return scheme + " " + s.value, nil, true
	}
	return s.fillBasic(text)
}

// isScheme accepts "Bearer", "token" and their like, and leaves no room for a second credential.
func isScheme(word string) bool { return len(word) <= 16 && only(word, uppercase+lowercase+"-") }

func (s *Secret) fillBasic(header string) (filled string, echoes []echo, isStandIn bool) {
	scheme, encoded, _ := strings.Cut(header, " ")
	login, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || !strings.EqualFold(scheme, "Basic") {
		return "", nil, false
	}
	user, password, _ := strings.Cut(string(login), ":")
	var otherHalf string
	switch s.StandIn {
	case user:
		otherHalf = password
		user = s.value
	case password:
		otherHalf = user
		password = s.value
	default:
		return "", nil, false
	}
	// The host might go by the other half, so that must not be a credential. An email address is none.
	mayBeKey := random(otherHalf) && !strings.Contains(otherHalf, "@")
	if mayBeKey || Find(otherHalf) != "" {
		return "", nil, false
	}
	real := encodeBasic(user, password)
	whole := newBase64Echo(strings.TrimRight(real, "="), strings.TrimRight(encoded, "="))
	return scheme + " " + real, []echo{whole}, true
}
