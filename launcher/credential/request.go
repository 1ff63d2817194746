package credential

import (
	"cmp"
	"context"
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

// A host may take a credential in more places than the profile names. These are
// the usual ones, as plain writes them.
var (
	credentialHeaders = strings.Fields("authorization privatetoken jobtoken apikey xapikey xgoogapikey xauthtoken xaccesstoken xsubscriptiontoken")
	credentialKeys    = strings.Fields("accesstoken privatetoken jobtoken oauthtoken authtoken bearertoken apikey apitoken clientsecret sentrykey")
	methodOverrides   = strings.Fields("xhttpmethodoverride xhttpmethod xmethodoverride method")
)

// plain is a name as the most forgiving host reads it.
func plain(name string) string {
	name, _, _ = strings.Cut(strings.ToLower(name), "[")
	return strings.NewReplacer("-", "", "_", "", ".", "", " ", "").Replace(name)
}

// An outgoing request is being checked.
type outgoing struct {
	*http.Request
	secrets Secrets // those for its host
	used    Secrets
	echoes  []echo // of what only this request carries
}

type echoesKey struct{}

// request puts the real values in, or refuses.
func (all Secrets) request(req *http.Request) error {
	o := outgoing{Request: req}
	port, _ := strconv.Atoi(cmp.Or(req.URL.Port(), "443")) // the gateway has checked it
	for _, s := range all {
		if slices.ContainsFunc(s.hosts, func(h egress.Host) bool { return h.Allows(req.URL.Hostname(), uint16(port)) }) {
			o.secrets = append(o.secrets, s)
		}
	}
	if err := cmp.Or(o.swapHeaders(), o.swapQuery(), o.checkMethod()); err != nil {
		return err
	}
	if upgrade := req.Header.Get("Upgrade"); upgrade != "" && !strings.EqualFold(upgrade, "websocket") {
		return errors.New("a host that gets a secret can upgrade only to WebSocket")
	}
	// Ask only for what response can read.
	req.Header.Del("Sec-WebSocket-Extensions")
	if accepted := req.Header.Get("Accept-Encoding"); strings.Contains(accepted, "gzip") {
		req.Header.Set("Accept-Encoding", "gzip")
	} else {
		req.Header.Set("Accept-Encoding", "identity")
	}
	*req = *req.WithContext(context.WithValue(req.Context(), echoesKey{}, o.echoes))
	return nil
}

func (o *outgoing) swapHeaders() error {
	if !slices.ContainsFunc(o.secrets, func(s *Secret) bool { return s.Header == "Cookie" }) {
		o.Header.Del("Cookie") // a session is a credential too
	}
	o.Trailer = nil
	for name, values := range o.Header {
		for i, value := range values {
			swapped, err := o.swap("the header "+name, name, value, slices.Contains(credentialHeaders, plain(name)), func(s *Secret) string { return s.Header })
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
			name, badName := url.QueryUnescape(rawName)
			value, badValue := url.QueryUnescape(rawValue)
			if badName != nil {
				return errors.New("a key of its query is not properly encoded")
			}
			if badValue != nil {
				value = rawValue
			}
			swapped, err := o.swap("the query key "+name, name, value, slices.Contains(credentialKeys, plain(name)), func(s *Secret) string { return s.Query })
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
func (o *outgoing) swap(where, name, value string, credential bool, place func(*Secret) string) (string, error) {
	ours := false
	for _, s := range o.secrets {
		real, echoes, ok := s.fill(value)
		if ok && place(s) == name {
			o.used, o.echoes = append(o.used, s), append(o.echoes, echoes...)
			return real, nil
		}
		ours, credential = ours || ok, credential || place(s) != "" && plain(place(s)) == plain(name)
		if s.Methods != nil && name != "method" && slices.Contains(methodOverrides, plain(name)) {
			return "", fmt.Errorf("%s could change the method, which secrets.%s.methods limits", where, s.Name)
		}
	}
	if !ours && value != "" && (credential || o.foreign(value)) {
		return "", fmt.Errorf("%s holds a credential that is not this server's stand-in", where)
	}
	return value, nil
}

// foreign reports whether text has a well-known token in it that is no stand-in.
func (o *outgoing) foreign(text string) bool {
	for _, s := range o.secrets {
		text = strings.ReplaceAll(text, s.StandIn, " ")
	}
	return Find(text) != ""
}

// fill puts the real value into a credential that is the stand-in: alone, after a scheme, or as half of a Basic login.
func (s *Secret) fill(credential string) (real string, echoes []echo, ok bool) {
	if before, found := strings.CutSuffix(credential, s.StandIn); found && (before == "" || s.Query == "" && isScheme(before)) {
		return before + s.value, nil, true
	}
	scheme, encoded, _ := strings.Cut(credential, " ")
	login, err := base64.StdEncoding.DecodeString(encoded)
	user, password, _ := strings.Cut(string(login), ":")
	other, swapped := user, user+":"+s.value
	if user == s.StandIn {
		other, swapped = password, s.value+":"+password
	}
	if err != nil || s.Query != "" || !strings.EqualFold(scheme, "Basic") || user != s.StandIn && password != s.StandIn ||
		Random(other) && !strings.Contains(other, "@") || Find(other) != "" {
		return "", nil, false
	}
	filled := base64.StdEncoding.EncodeToString([]byte(swapped))
	return scheme + " " + filled, []echo{newEcho(strings.TrimRight(filled, "="), strings.TrimRight(encoded, "="), 0)}, true
}

// isScheme accepts "Bearer ", "token " and their like, and no room for a second credential.
func isScheme(s string) bool {
	word, spaced := strings.CutSuffix(s, " ")
	return spaced && len(word) <= 16 && !strings.ContainsFunc(word, func(r rune) bool { return r != '-' && (r|0x20 < 'a' || r|0x20 > 'z') })
}

func (o *outgoing) checkMethod() error {
	refuses := func(s *Secret) bool { return s.Methods != nil && !slices.Contains(s.Methods, o.Method) }
	judges := o.used
	if len(judges) == 0 && !slices.ContainsFunc(o.secrets, func(s *Secret) bool { return !refuses(s) }) {
		judges = o.secrets
	}
	if i := slices.IndexFunc(judges, refuses); i >= 0 {
		return fmt.Errorf("%.20s is not in secrets.%s.methods", o.Method, judges[i].Name)
	}
	if len(o.used) == 0 && o.ContentLength != 0 {
		return errors.New("it has a body, in which another credential could be, and no stand-in where the profile says")
	}
	return nil
}
