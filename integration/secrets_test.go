package integration

import (
	"bufio"
	"compress/gzip"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/websocket"
)

// An api is a mock that echoes what it was sent, and a user with a secret for it.
type api struct {
	*user
	host, real string

	mu   sync.Mutex
	seen []string
}

func newAPI(t testing.TB, host string, lines ...string) *api {
	a := &api{user: newUser(t), host: host, real: token("ghp_") + "/+"}
	a.trustCA()
	a.setenv("TOKEN", a.real)
	internet.serve(t, host, a)
	a.confine("s", append([]string{fmt.Sprintf("network.allow = [%q, %q]\n[secrets.TOKEN]\nhosts = [%[1]q]", host, "other."+host)}, lines...)...)
	return a
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	user, password, _ := r.BasicAuth()
	echo := fmt.Sprintln(r.Proto, r.Method, r.URL.RawQuery, r.Header, user, password)
	a.mu.Lock()
	a.seen = append(a.seen, echo)
	a.mu.Unlock()
	control := http.NewResponseController(w)
	w.Header().Set("X-Echo", r.Header.Get("Authorization"))
	switch r.URL.Path {
	case "/gzip", "/br":
		w.Header().Set("Content-Encoding", r.URL.Path[1:])
		z := gzip.NewWriter(w)
		fmt.Fprint(z, echo)
		z.Close()
	case "/split":
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Set("Trailer", "X-Last")
		for _, c := range a.real {
			fmt.Fprintf(w, "%c", c)
			_ = control.Flush()
			time.Sleep(time.Millisecond)
		}
		w.Header().Set("X-Last", a.real)
	case "/redirect":
		http.Redirect(w, r, "https://other."+a.host+"/?t="+url.QueryEscape(a.real), http.StatusFound)
	case "/duplex": // an event for each line, as it comes
		_ = control.EnableFullDuplex()
		w.Header().Set("Content-Type", "text/event-stream")
		for lines := bufio.NewScanner(r.Body); lines.Scan(); _ = control.Flush() {
			fmt.Fprintf(w, "data: %s %s\n\n", lines.Text(), a.real)
		}
	case "/socket":
		websocket.Handler(func(conn *websocket.Conn) {
			for text := ""; websocket.Message.Receive(conn, &text) == nil; {
				_ = websocket.Message.Send(conn, text+" "+a.real)
			}
		}).ServeHTTP(w, r)
	default:
		fmt.Fprint(w, echo)
	}
}

// got returns what the mock has been sent since it was last asked.
func (a *api) got() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	seen := strings.Join(a.seen, "")
	a.seen = nil
	return seen
}

// curl runs in the sandbox, where $T is the stand-in, and $U the mock. The stand-in is shown as STANDIN.
func (a *api) curl(args string) string {
	a.t.Helper()
	r := a.exec("s", "sh", "-c", `T=$TOKEN U=https://`+a.host+`; echo "$T"; curl -sS -i `+args)
	standIn, out, _ := strings.Cut(r.stdout, "\n")
	same(a.t, fmt.Sprint(len(standIn), standIn[:4]), fmt.Sprint(len(a.real), "ghp_"))
	lacks(a.t, r.String(), a.real[4:30])
	return strings.ReplaceAll(out+r.stderr, standIn, "STANDIN")
}

func TestSecretIsSwappedOnlyWhereNamed(t *testing.T) {
	t.Parallel()
	a := newAPI(t, "swap.secrets.example", `methods = ["get", "POST"]`)
	for args, sent := range map[string]string{
		`--http2 -H "Authorization: Bearer $T" $U`:       "Bearer " + a.real,
		`--http1.1 -H "authorization: token $T" -d a $U`: "token " + a.real,
		`-u "ann@acme.example:$T" $U`:                    "ann@acme.example " + a.real,
		`-u "$T:x-oauth-basic" $U`:                       a.real + " x-oauth-basic",
	} {
		holds(t, a.curl(args), " 200", "STANDIN")
		holds(t, a.got(), sent)
	}
	holds(t, a.curl(`--http2 -H "X-Other: $T" -b session=theirs "$U/?key=$T"`), "HTTP/2 200", "HTTP/2.0 GET")
	lacks(t, a.got(), a.real[:30], "theirs")
	same(t, a.denials("s"), "")

	for _, args := range []string{
		`-H "Authorization: Bearer theirs" $U`, `-H "Authorization: Bearer $T" -H "Authorization: Bearer theirs" $U`,
		`-H "Authorization: Bearer theirs,$T" $U`, `-u ` + token("") + `:$T $U`, `-H "Private-Token: theirs" $U`, `"$U/?a=1;access_token=theirs"`,
		`"$U/?t=` + token("ghp_") + `"`, `-d token=theirs $U`, `-H "Authorization: Bearer $T" -H "Host: other.` + a.host + `" $U`,
		`-H "Authorization: Bearer $T" -X DELETE $U`, `-H "Authorization: Bearer $T" -H "X-HTTP-Method-Override: DELETE" $U`, `-X TRACE $U`,
	} {
		holds(t, a.curl(args), " 403", "corral: ")
		same(t, a.got(), "")
	}
	holds(t, a.denials("s"), "denied network")
	holds(t, a.mustRun("corral", "logs", "s"), "not this server's stand-in", "DELETE is not in secrets.TOKEN.methods")

	// Another allowed host is reached end to end, and gets only the stand-in.
	internet.serve(t, "other."+a.host, a)
	holds(t, a.curl(`-v -H "Authorization: Bearer $T" https://other.`+a.host), "Bearer STANDIN", "CN=corral test CA")
	lacks(t, a.got()+a.mustRun("sh", "-c", "grep -rh '' .local .config"), a.real[:30])
}

func TestSecretInAQuery(t *testing.T) {
	t.Parallel()
	a := newAPI(t, "query.secrets.example", `query = "key"`)
	holds(t, a.curl(`"$U/?z=%41&key=$T"`), "z=%41&key=STANDIN")
	holds(t, a.got(), "z=%41&key="+url.QueryEscape(a.real))
	holds(t, a.curl(`"$U/?text=a;key=$T"`), " 200")
	lacks(t, a.got(), a.real[:30])
	for _, args := range []string{`"$U/?key=$T&key=theirs"`, `"$U/?key=Bearer+$T"`, `"$U/?%4bEY=theirs"`, `-H "Authorization: Bearer theirs" "$U/?key=$T"`} {
		holds(t, a.curl(args), " 403")
	}
	same(t, a.got(), "")
}

func TestEchoesBecomeTheStandIn(t *testing.T) {
	t.Parallel()
	a := newAPI(t, "echo.secrets.example")
	for _, version := range []string{"--http1.1", "--http2"} {
		get := func(path string) string {
			return a.curl(version + ` --compressed -H "Authorization: Bearer $T" $U/` + path)
		}
		holds(t, get("gzip"), "Authorization:[Bearer STANDIN]", "cho: Bearer STANDIN")
		holds(t, get("split"), "\r\n\r\nSTANDIN", "ast: STANDIN")
		holds(t, get("br"), " 403")
		holds(t, get("redirect"), " 302", "/?t=STANDIN")
	}
	same(t, len(internet.queries("other."+a.host)), 0)
}

func TestSecretWithStreamsAndSockets(t *testing.T) {
	t.Parallel()
	a := newAPI(t, "streams.secrets.example")
	for _, kind := range []string{"HTTP/1.1", "HTTP/2.0", "socket"} {
		out := a.can("s", "converse", kind, a.host, "TOKEN")
		holds(t, out, "one STANDIN", "two STANDIN", "three STANDIN")
		holds(t, a.got(), "Bearer "+a.real)
	}
}

func TestRuntimesTrustTheCA(t *testing.T) {
	t.Parallel()
	a := newAPI(t, "runtimes.secrets.example")
	python := fixture(t, "apis", "venv/bin/python")
	a.profile("s", strings.Replace(a.read(".config/corral/profiles/s.toml"), "[secrets", fmt.Sprintf("files.programs = [%q, \"node\"]\n[secrets", python), 1))
	a.approve("s")
	const get = `import os, %s as h; print(h.get("https://%s", headers={"Authorization": os.environ["TOKEN"]}).status_code)`
	for _, command := range [][]string{
		{python, "-c", fmt.Sprintf(get, "requests", a.host)}, {python, "-c", fmt.Sprintf(get, "httpx", a.host)},
		{"node", "-e", `fetch("https://` + a.host + `", {headers: {Authorization: process.env.TOKEN}}).then(r => console.log(r.status))`},
	} {
		holds(t, a.exec("s", command...).String(), "stdout:\n200")
		holds(t, a.got(), a.real)
	}
	holds(t, a.curl("--cacert /etc/ssl/certs/ca-certificates.crt $U"), "certificate")
	eventually(t, "it is logged", func() bool { return strings.Contains(a.corral("logs").stdout, "does not trust corral's CA") })
}

func TestSecretNeedsAGoodUpstreamCertificate(t *testing.T) {
	t.Parallel()
	a := newAPI(t, "cert.secrets.example")
	addr := internet.address(t, publicV4)
	internet.register(a.host, addr)
	l := tls.NewListener(internet.listen(t, addr, 443), &tls.Config{Certificates: []tls.Certificate{internet.certificate(t, "elsewhere.example")}})
	go func() {
		if conn, err := l.Accept(); err == nil {
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	holds(t, a.curl(`-H "Authorization: Bearer $T" $U`), " 403", "elsewhere.example")
	holds(t, a.mustRun("corral", "logs", "s", "--denied"), "certificate")
}

func TestSecretsFromFilesAndCommands(t *testing.T) {
	t.Parallel()
	a := newAPI(t, "sources.secrets.example")
	a.setenv("TOKEN", "from-the-environment")
	a.write("keys/token", "\ufeff"+a.real+"\r\n")
	noError(t, os.Chmod(a.write("bin/vault", "#!/bin/sh\necho >>~/asked; cat ~/keys/token; echo 'login: ann'\n"), 0o700))
	profile := func(top, source string) {
		a.profile("s", fmt.Sprintf("command = [\"testserver\"]\n%s\nnetwork.allow = [%q]\n[secrets.TOKEN]\nhosts = [%[2]q]\n%s", top, a.host, source))
	}
	for _, c := range [][2]string{{`file = "~/keys/token"`, "comes from ~/keys/token"}, {`command = ["~/bin/vault"]`, "run OUTSIDE the sandbox"}} {
		source, shown := c[0], c[1]
		profile(`env.pass = ["OTHER_KEY"]`, source)
		holds(t, a.mustRun("corral", "approve", "s", "--yes")+a.mustRun("corral", "show", "s"), shown, "TOKEN: the server holds only a stand-in", "OTHER_KEY: the server HOLDS")
		holds(t, a.curl(`-H "Authorization: $T" $U`), " 200")
		holds(t, a.got(), a.real)
	}
	same(t, a.read("asked"), "\n\n") // once for all the trial starts, and once for curl
	a.profile("nosy", "command = [\"cat\"]\nfiles.write = [\"~/bin\"]")
	holds(t, a.corral("approve", "nosy").stdout, `"nosy" can change ~/bin/vault`)

	a.write("keys/empty", "\n")
	a.write("keys/two", "first line\nsecond line")
	a.setenv("COPY", "it is from-the-environment")
	for _, c := range [][3]string{
		{`files.read = ["~/keys"]`, `file = "~/keys/token"`, "the server could read"},
		{`files.write = ["~/bin"]`, `command = ["sh", "~/bin/vault"]`, "the server could"},
		{`files.write = ["~/bin"]`, `command = ["~/bin/vault"]`, "the server could change"},
		{`files.read = ["~/keys"]`, `command = ["sh", "-c", "cat <$HOME/keys/token"]`, "the server could read"},
		{`files.write = ["~/test-ca.pem"]`, "", "the server could change"},
		{"", `file = "~/keys/absent"`, "no such file"}, {"", `file = "~/keys/empty"`, "is empty"}, {"", `file = "~/keys/two"`, "more than one line"},
		{"", `command = ["sh", "-c", "echo locked >&2; exit 3"]`, "exit status 3): locked"}, {"", `command = ["true"]`, "is empty"},
		{"", "[secrets.B]\nhosts = [\"b.example\"]", "line 6: the secret B is for b.example:443, which [network] does not allow"},
		{`env.pass = ["TOKEN"]`, "", "[env] gives it"}, {`env.pass = ["COPY"]`, "", "also in an argument or another variable"},
		{"", `heder = "X"`, `did you mean "header"`},
	} {
		profile(c[0], c[1])
		holds(t, a.corral("approve", "s", "--yes").stderr, c[2], "\nhint: ")
		same(t, a.corral("run", "s").code, 125)
	}
	profile("", "")
	a.env = a.env[:2]
	a.approve("s")
	holds(t, a.corral("run", "s").stderr, "TOKEN: it is not set")
	a.setenv("TOKEN", "")
	holds(t, a.corral("run", "s").stderr, "TOKEN: it is empty")
}
