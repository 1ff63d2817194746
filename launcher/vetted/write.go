package vetted

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"corral/launcher/install"
	"corral/launcher/pins"
	"corral/launcher/term"
)

// Text returns the file. It holds no date, and all is sorted, so the same server gives the same text.
func (f *File) Text() ([]byte, error) {
	var w writer
	w.WriteString("# An MCP server, written by `corral export`. `corral import` installs exactly this.\n")
	fmt.Fprintf(&w, "format = %d\n", format)
	w.text("name", f.Name)
	w.header("[profile]")
	for line := range strings.Lines(f.Profile.Canonical()) {
		if table := strings.TrimLeft(line, "["); table != line {
			line = strings.TrimSuffix(line, table) + "profile." + table
		}
		w.WriteString(line)
	}
	w.table("[code]", f.Code)
	if f.Package != nil {
		w.bill(f.Package)
	}
	sorted := slices.SortedFunc(slices.Values(f.Definitions), func(a, b pins.Definition) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Hash, b.Hash))
	})
	for _, d := range sorted {
		if err := w.definition(d); err != nil {
			return nil, err
		}
	}
	w.header("[end]")
	return []byte(w.String()), nil
}

// A writer writes TOML, and leaves out what is empty. Unlike the library's encoder it
// escapes every character that cannot be seen, which could disguise a line of a diff.
type writer struct{ strings.Builder }

func (w *writer) header(line string) { w.WriteString("\n" + line + "\n") }

func (w *writer) text(key, value string) {
	if value != "" {
		fmt.Fprintf(w, "%s = %s\n", key, quote(value))
	}
}

func (w *writer) list(key string, values []string) {
	switch len(values) {
	case 0:
	case 1:
		fmt.Fprintf(w, "%s = [%s]\n", key, quote(values[0]))
	default:
		fmt.Fprintf(w, "%s = [\n", key)
		for _, value := range values {
			fmt.Fprintf(w, "  %s,\n", quote(value))
		}
		w.WriteString("]\n")
	}
}

func (w *writer) table(header string, values map[string]string) {
	if len(values) > 0 {
		w.header(header)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(w, "%s = %s\n", quote(key), quote(values[key]))
	}
}

func (w *writer) bill(bill *install.Bill) {
	w.header("[package]")
	w.text("ecosystem", bill.Ecosystem)
	w.text("name", bill.Name)
	w.text("version", bill.Version)
	w.text("publisher", bill.Publisher)
	w.list("install_scripts", bill.Scripts)
	w.table("[package.wants]", bill.Wants)
	for _, item := range bill.Items {
		w.header("[[package.locked]]")
		w.text("name", item.Name)
		w.text("version", item.Version)
		w.text("place", item.Place)
		w.text("url", item.URL)
		w.list("hashes", item.Hashes)
		if item.Public {
			w.WriteString("public = true\n")
		}
		w.text("npm", item.Facts)
	}
}

func quote(text string) string {
	escaped := escape(text)
	if escaped == text && strings.Contains(text, `"`) && !strings.Contains(text, "'") {
		return "'" + text + "'"
	}
	return `"` + strings.ReplaceAll(escaped, `"`, `\"`) + `"`
}

// escape leaves quotation marks to its caller.
func escape(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '\\':
			b.WriteString(`\\`)
		case !term.Invisible(r):
			b.WriteRune(r)
		case r > 0xFFFF:
			fmt.Fprintf(&b, `\U%08X`, r)
		default:
			fmt.Fprintf(&b, `\u%04X`, r)
		}
	}
	return b.String()
}
