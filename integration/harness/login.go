package harness

import (
	"fmt"
	"net/http"
	"net/url"
)

// HandleLogin makes a site its own authorization server, at the default paths of revision 2025-03-26.
// It registers any client, approves at once, and answers each request for a token with what issue returns.
func HandleLogin(site *http.ServeMux, issue func() string) {
	site.HandleFunc("/register", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"client_id":"c"}`) })
	site.HandleFunc("/authorize", ApproveLogin)
	site.HandleFunc("/token", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer"}`, issue())
	})
}

// ApproveLogin is a login page that asks nothing, and sends the browser back with a code.
func ApproveLogin(w http.ResponseWriter, r *http.Request) {
	answer := url.Values{"code": {"c"}, "state": {r.FormValue("state")}}
	http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}
