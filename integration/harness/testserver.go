package harness

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
)

// Confine approves a profile for the test server, with the given further lines.
func (u *User) Confine(name string, lines ...string) {
	u.T.Helper()
	u.Profile(name, "command = [\"testserver\"]\n"+strings.Join(lines, "\n")+"\n")
	u.Approve(name)
}

// Try has the test server do one act in a sandbox. A leading ~ stands for the home.
func (u *User) Try(name string, act ...string) Result {
	u.T.Helper()
	command := []string{"testserver", "try"}
	for _, word := range act {
		if strings.HasPrefix(word, "~") {
			word = u.Home + word[1:]
		}
		command = append(command, word)
	}
	if name == "" {
		return u.Run(command[0], command[1:]...)
	}
	command[0] = u.LookPath("testserver")
	return u.Exec(name, command...)
}

// Can asserts that an act succeeds, and returns what it printed. The name "" runs it unconfined.
func (u *User) Can(name string, act ...string) string {
	u.T.Helper()
	r := u.Try(name, act...)
	if r.Code != 0 {
		u.T.Errorf("%q could not %q: %v", name, act, r)
	}
	return strings.TrimSpace(r.Stdout)
}

// Cannot is Can for an act that must be refused.
func (u *User) Cannot(name string, act ...string) string {
	u.T.Helper()
	r := u.Try(name, act...)
	if r.Code != 1 || strings.Contains(r.Stdout, "no such act") {
		u.T.Errorf("%q was not refused %q: %v", name, act, r)
	}
	return r.Stdout
}

// Token makes a credential of a well-known format, such as "ghp_".
func Token(prefix string) string {
	const everyClass = "a1B2c3D4e5F6g7H8i9"
	body := rand.Text()[:6] + everyClass + strings.ToLower(rand.Text())
	return prefix + body[:36]
}

// Tool returns the definition of a tool with no arguments.
func Tool(name, description string) string {
	return fmt.Sprintf(`{"name":%q,"description":%s,"inputSchema":{"type":"object"}}`, name, Quote(description))
}

// Define says what a server of Offering lists from now on: the members of its definitions file.
func (u *User) Define(name, members string) { u.Write("defs/"+name, "{"+members+"}") }

// Tools returns the member of a definitions file that lists tools.
func Tools(definitions ...string) string { return `"tools":[` + strings.Join(definitions, ",") + "]" }

// Offering writes the profile of a test server with definitions of its own.
func (u *User) Offering(name, members string, lines ...string) {
	u.Define(name, members)
	command := fmt.Sprintf(`command = ["testserver", "-definitions", "~/defs/%s"]`, name)
	u.Profile(name, fmt.Sprintf("%s\n%s\n%s\n", command, `files.read = ["~/defs"]`, strings.Join(lines, "\n")))
}

// CallLine returns a tools/call request, given its arguments in JSON.
func CallLine(id int, tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, arguments)
}

// Quote returns s as a JSON string.
func Quote(s string) string { return ToJSON(s) }

// ToJSON encodes v. Strings and lists of them come out as valid TOML too.
func ToJSON[T any](v T) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}
