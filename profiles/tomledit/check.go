package tomledit

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"corral/sandbox/hint"

	"github.com/BurntSushi/toml"
)

// checked parses text, which must differ from d only in that key holds raw, or nothing if raw is "".
func (d Doc) checked(text string, key []string, raw string) (Doc, error) {
	edited, err := Parse(text)
	got := leaves{}
	got.add("", edited.data)
	shouldExist := raw != ""
	if err != nil || !maps.Equal(got, d.expected(key, raw)) || edited.has(key) != shouldExist {
		return Doc{}, errEntangled(key)
	}
	return edited, nil
}

func errEntangled(key []string) error {
	return hint.Errorf("%q cannot be changed without changing something else", toml.Key(key)).
		Hint("write its table under a [header] of its own")
}

// expected returns the values that d would have if key held raw.
func (d Doc) expected(key []string, raw string) leaves {
	prefix := ""
	for _, part := range key {
		prefix += strconv.Quote(part)
	}
	want := leaves{}
	want.add("", d.data)
	maps.DeleteFunc(want, func(path, _ string) bool { return strings.HasPrefix(path, prefix) })
	if value, err := Parse("v=" + raw); err == nil {
		want.add(prefix, value.data["v"])
	}
	return want
}

// leaves are a document's values by path, which is a key's parts, each in quotes.
// Tables are left out, as dotted keys make and unmake them.
type leaves map[string]string

func (l leaves) add(path string, value any) {
	table, isTable := value.(map[string]any)
	if !isTable {
		l[path] = fmt.Sprintf("%#v", value)
		return
	}
	for name, child := range table {
		l.add(path+strconv.Quote(name), child)
	}
}
