package credential

import (
	"encoding/base64"
	"maps"
	"net/http"
	"strings"
)

// A Login lets a sandbox read one folder of a package registry as the user.
type Login struct {
	Folder        string // a path that ends in a slash
	Authorization string // the header's value
}

// Basic returns the Authorization header for a user and password.
func Basic(user, password string) string { return "Basic " + encodeBasic(user, password) }

func encodeBasic(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}

// signIn adds the narrowest login that covers a request, if the request only reads.
func signIn(req *http.Request, logins []Login) {
	path := req.URL.Path
	// Hosts differ in which of these climb out of a folder.
	climbs := strings.Contains(path, "/..") || strings.ContainsAny(path, `\%`)
	reads := req.Method == http.MethodGet || req.Method == http.MethodHead
	if climbs || !reads || req.Header.Get("Upgrade") != "" {
		return
	}
	var best Login
	for _, login := range logins {
		if strings.HasPrefix(path, login.Folder) && len(login.Folder) > len(best.Folder) {
			best = login
		}
	}
	if best.Authorization == "" {
		return
	}
	req.Header.Set("Authorization", best.Authorization)
	maps.DeleteFunc(req.Header, func(name string, _ []string) bool { return overridesMethod(name) })
}
