package flow

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// A client is some launchers that share fingerprints. Its server "web" has no private access, and all others have.
type client struct {
	t      testing.TB
	folder string
	stores map[string]*Store
	losses []error
}

func newClient(t testing.TB) *client {
	return &client{t: t, folder: t.TempDir(), stores: map[string]*Store{}}
}

func (c *client) store(server string) *Store {
	if c.stores[server] == nil {
		s, err := Join(c.folder, server, func(why error) { c.losses = append(c.losses, why) })
		if err != nil {
			c.t.Fatal(err)
		}
		c.stores[server] = s
	}
	return c.stores[server]
}

// forget drops every fingerprint.
func (c *client) forget() {
	memory := c.store("web").memory
	for _, p := range memory.pagesWhere(func(*head) bool { return true }) {
		p.opened = 0
	}
}

func quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // what is not UTF-8 is replaced
	return quoted
}

func (c *client) returns(server, text string) {
	c.store(server).Keep([]jsontext.Value{quote(text)}, server != "web")
}

// sends returns the flows of a call to "web".
func (c *client) sends(text string) []Flow {
	return c.store("web").Find(jsontext.Value(`{"_":` + string(quote(text)) + `}`))
}

// prose returns words that no other seed gives.
func prose(seed uint64, size int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for text.Len() < size {
		for range 2 + random.IntN(7) {
			text.WriteByte(byte('a' + random.IntN(26)))
		}
		text.WriteString([]string{" ", " ", " ", " ", " ", " ", " ", ", ", ". ", ".\n"}[random.IntN(10)])
	}
	return text.String()
}
