package integration

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"corral/integration/harness"
)

// A bridge offers a stdio server over Streamable HTTP. Each legacy session gets a process of
// its own. So does each modern request that builds on no other, so that each meets a waiting server.
type bridge struct {
	user    *harness.User
	command []string

	mu       sync.Mutex
	sessions map[string]*bridged
	modern   *bridged
	all      []*bridged
}

// A bridged is one process of a bridge's.
type bridged struct {
	cmd   *exec.Cmd
	input io.WriteCloser
	ended chan struct{}

	mu      sync.Mutex
	streams map[string]chan []byte // of the open requests, by their ids
	newest  string
}

// An envelope is what a bridge reads of a message.
type envelope struct {
	ID     json.RawMessage
	Method string
	Params struct {
		RequestState, InputResponses json.RawMessage
		Meta                         struct {
			Subscription json.RawMessage `json:"io.modelcontextprotocol/subscriptionId"`
		} `json:"_meta"`
	}
}

func (b *bridge) start() (*bridged, error) {
	p := &bridged{cmd: b.user.Command(b.command[0], b.command[1:]...), ended: make(chan struct{}), streams: map[string]chan []byte{}}
	output, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.input, err = p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	b.all = append(b.all, p)
	go p.route(output)
	return p, nil
}

// route puts each message on the stream of the request that it is for, or else on that of the newest.
func (p *bridged) route(output io.Reader) {
	defer close(p.ended)
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadBytes('\n')
		var m envelope
		if err != nil || json.Unmarshal(line, &m) != nil {
			return
		}
		p.mu.Lock()
		id := p.newest
		if m.Method == "" {
			id = string(m.ID)
		} else if m.Params.Meta.Subscription != nil {
			id = string(m.Params.Meta.Subscription)
		}
		if stream := p.streams[id]; stream != nil {
			stream <- line
			if m.Method == "" {
				close(stream)
				delete(p.streams, id)
			}
		}
		p.mu.Unlock()
	}
}

func (p *bridged) open(id string) <-chan []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.newest = id
	p.streams[id] = make(chan []byte, 1000)
	return p.streams[id]
}

func (p *bridged) cancel(id string) {
	p.mu.Lock()
	delete(p.streams, id)
	p.mu.Unlock()
	fmt.Fprintf(p.input, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s}}`+"\n", id)
}

// isBusy looks at the newest request only, since the suite leaves old subscriptions open.
func (p *bridged) isBusy() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.streams[p.newest] != nil
}

// processFor returns the process that a message is for, and opens a session if the message asks for one.
func (b *bridge) processFor(m envelope, session string, reply http.Header) (*bridged, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if session != "" {
		if b.sessions[session] == nil {
			return nil, os.ErrNotExist
		}
		return b.sessions[session], nil
	}
	if m.Method == "initialize" {
		session = rand.Text()
		reply.Set("Mcp-Session-Id", session)
		p, err := b.start()
		b.sessions[session] = p
		return p, err
	}
	if b.modern != nil {
		goesOn := m.Params.RequestState != nil || m.Params.InputResponses != nil
		if goesOn || b.modern.isBusy() {
			return b.modern, nil
		}
		b.modern.input.Close()
	}
	p, err := b.start()
	b.modern = p
	return p, err
}

func (b *bridge) endSession(session string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p := b.sessions[session]; p != nil {
		p.input.Close()
		delete(b.sessions, session)
	}
}

func (b *bridge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	session := r.Header.Get("Mcp-Session-Id")
	if r.Method == http.MethodDelete {
		b.endSession(session)
		return
	}
	var m envelope
	body, err := io.ReadAll(r.Body)
	if r.Method != http.MethodPost || err != nil || json.Unmarshal(body, &m) != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	p, err := b.processFor(m, session, w.Header())
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	if m.ID == nil || m.Method == "" {
		fmt.Fprintf(p.input, "%s\n", body)
		w.WriteHeader(http.StatusAccepted)
		return
	}
	stream := p.open(string(m.ID))
	fmt.Fprintf(p.input, "%s\n", body)
	for first := true; ; first = false {
		select {
		case line, more := <-stream:
			if !more {
				return
			}
			if first && isResponse(line) {
				w.Header().Set("Content-Type", "application/json")
				_, _ = w.Write(line)
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "event: message\ndata: %s\n", line)
			_ = http.NewResponseController(w).Flush() // a client that has left is seen below
		case <-r.Context().Done():
			p.cancel(string(m.ID))
			return
		}
	}
}

func isResponse(line []byte) bool {
	var m envelope
	return json.Unmarshal(line, &m) == nil && m.Method == ""
}

// close ends every process, and returns how many there were.
func (b *bridge) close() int {
	for _, p := range b.all {
		p.input.Close()
	}
	for _, p := range b.all {
		<-p.ended
		harness.WaitFor(p.cmd)
	}
	return len(b.all)
}

// A verdict is the outcome of one of a scenario's checks.
type verdict struct{ ID, Status, ErrorMessage string }

// runScenarios returns each check's verdict, by scenario and check, and how many processes that took.
func runScenarios(u *harness.User, era harness.Era, command ...string) (verdicts map[string]verdict, processes int) {
	b := &bridge{user: u, command: command, sessions: map[string]*bridged{}}
	server := httptest.NewServer(b)
	suite := harness.Fixture(u.T, "conformance", "node_modules/@modelcontextprotocol/conformance/dist/index.js")
	results := u.Mkdir("results/" + rand.Text())
	// It fails, since some scenarios are about HTTP, of which the bridge does little.
	run := u.Run("node", harness.Testdata("conformance.mjs"), suite, "server",
		"--url", server.URL, "--requirements", string(era), "--output-dir", results)
	server.Close()
	processes = b.close()

	files, _ := filepath.Glob(results + "/*/checks.json")
	if len(files) == 0 {
		u.T.Fatalf("no results: %.2000v", run)
	}
	timestamp := regexp.MustCompile(`-\d{4}-\d\d-\d\dT.*`)
	verdicts = map[string]verdict{}
	for _, file := range files {
		scenario := timestamp.ReplaceAllString(filepath.Base(filepath.Dir(file)), "")
		data, err := os.ReadFile(file)
		harness.NoError(u.T, err)
		var checks []verdict
		harness.NoError(u.T, json.Unmarshal(data, &checks))
		for _, check := range checks {
			// Of the checks that share an id, the first that did not succeed counts.
			if earlier, has := verdicts[scenario+" "+check.ID]; !has || earlier.Status == "SUCCESS" {
				verdicts[scenario+" "+check.ID] = check
			}
		}
	}
	return verdicts, processes
}

// lostChecks returns the checks that pass bare, and not confined.
func lostChecks(bare, confined map[string]verdict) (lost []string) {
	for check, v := range bare {
		if v.Status == "SUCCESS" && confined[check].Status != "SUCCESS" {
			lost = append(lost, check)
		}
	}
	return lost
}

func TestWhatConformsBareConformsThroughAWaitingServer(t *testing.T) {
	harness.Slow(t)
	inBothEras(t, func(t *testing.T, u *harness.User, era harness.Era) {
		program := harness.Fixture(t, "conformance", "everything-server")
		harness.RealServer{Command: []string{program}, Access: "client.sampling = true"}.Install(u, "s")
		bare, _ := runScenarios(u, era, program)
		runScenarios(u, era, "corral", "run", "s") // so that the server waits from now on
		before := countStarts(u, "s")
		waiting, sessions := runScenarios(u, era, "corral", "run", "s")
		// Some checks give an answer well under a second, in which a busy machine may not start a server.
		for try := 0; try < 2 && len(lostChecks(bare, waiting)) > 0; try++ {
			again, more := runScenarios(u, era, "corral", "run", "s")
			sessions += more
			for _, check := range lostChecks(bare, waiting) {
				waiting[check] = again[check]
			}
		}
		for _, check := range lostChecks(bare, waiting) {
			t.Errorf("%s: %+v", check, waiting[check])
		}

		passed := 0
		for _, v := range bare {
			if v.Status == "SUCCESS" {
				passed++
			}
		}
		starts := countStarts(u, "s") - before
		t.Logf("%d of %d checks pass bare; %d sessions started %d servers", passed, len(bare), sessions, starts)
		if passed < len(bare)/2 {
			t.Errorf("too few checks pass bare to tell anything")
		}
		// A session that only greets and lists starts no server, which shows that each began by waiting.
		if starts >= sessions {
			t.Errorf("no session did without a server")
		}
		harness.Lacks(t, harness.ToJSON(u.Events("s")), "starts with its client")
		next := u.Start("s")
		next.CloseStdin()
		next.Wait()
		harness.Same(t, countStarts(u, "s"), before+starts)
	})
}

func TestTheRefusalOfAMalformedGreetingIsNotStored(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	harness.RealServer{Command: []string{harness.Fixture(t, "conformance", "everything-server")}}.Install(u, "s")
	discover := func(meta string) string {
		s := u.Start("s")
		defer finishRaw(s)
		s.Send(requestLine(1, "server/discover", meta))
		return s.Receive()
	}
	malformed := strings.Replace(modernMeta, `"io.modelcontextprotocol/clientCapabilities":{},`, "", 1)
	for range 2 {
		harness.Holds(t, discover(malformed), `"error"`)
		harness.Holds(t, discover(modernMeta), "supportedVersions")
	}
}
