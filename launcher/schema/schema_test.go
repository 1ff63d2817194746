package schema

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#",`

func checkResult(schema, result string) *Misfit {
	return NewTool(nil, jsontext.Value(schema)).CheckResult(jsontext.Value(result))
}

func checkArguments(schema, arguments string) *Misfit {
	return NewTool(jsontext.Value(schema), nil).CheckArguments(jsontext.Value(arguments))
}

func TestResults(t *testing.T) {
	long := strings.Repeat("é", longString)
	for _, c := range []struct{ schema, fits, breaks string }{
		{`{"properties":{"a":{"type":"string"}},"required":["a"]}`, `{"a":"` + long + `","b":1}`, `{"a":1}`},
		{`{"type":"object","additionalProperties":false}`, `{}`, `{"a":1}`},
		{`{"type":"object"}`, `{}`, `null`},
		{`{"maxLength":512}`, `"` + long + `"`, `"` + long + `x"`},
		{`{"items":{"pattern":"^é+$"}}`, `["` + long + `"]`, `["` + long + `x"]`},
		{`{"const":{"a":["` + long + `"]}}`, `{"a":["` + long + `"]}`, `{"a":["` + long + `x"]}`},
		{`{"uniqueItems":true}`, `[["` + long + `"],["` + long + `x"]]`, `[["` + long + `"],["` + long + `"]]`},
		{`{"uniqueItems":true}`, `[9007199254740992,9007199254740993]`, `[1,1.0]`},
		{`{"enum":["a\\","\"",null]}`, `"\u0022"`, `"a"`},
		{`{"type":"integer","maximum":9223372036854775807}`, `9223372036854775807`, `1e400`},
		{`{"exclusiveMaximum":9223372036854775808}`, `9223372036854775807`, `1e19`},
		{`{"type":"integer"}`, `123456789012345678901234567890`, `1.5`},
		{`{"type":"number","multipleOf":0.01}`, `0.07`, `"0.07"`},
		{`{"minimum":0,"exclusiveMinimum":true}`, `1`, `0`},
		{`{"type":"string","format":"email","pattern":"^(?!x)"}`, `"no address"`, `1`},
		{`{"type":"string","oneOf":[{"pattern":"^(?=a)"},{"pattern":"^(?=b)"}],"not":{"pattern":"(?=c)"}}`, `"a"`, `1`},
		{`{"type":"object","patternProperties":{"^(?!x)":{}},"additionalProperties":false}`, `{"a":1}`, `1`},
		{`{"type":"string","nullable":true,"maxLength":null,"description":7}`, `null`, `1`},
		{`{` + draft7 + `"items":[{"type":"string"}],"additionalItems":false}`, `["a"]`, `["a","b"]`},
		{`{` + draft7 + `"dependencies":{"a":["b"],"c":{"required":["d"]}}}`, `{"a":1,"b":1}`, `{"c":1}`},
		{`{` + draft7 + `"properties":{"a":{"type":"string"},"b":{"$ref":"#/properties/a","maxLength":1}}}`, `{"b":"xx"}`, `{"b":1}`},
		{`{"$defs":{"a/ b":{"type":"string"}},"$ref":"#/$defs/a~1%20b","maxLength":1}`, `"x"`, `"xx"`},
		{`{"type":"array","items":{"$ref":"#"}}`, strings.Repeat("[", 100) + strings.Repeat("]", 100), `[[[1]]]`},
		{`{"$id":"Node","type":"array","items":{"$ref":"Node"}}`, `[[]]`, `[[1]]`},
		{`{"$defs":{"a":{"$anchor":"x","type":"null"}},"items":{"$ref":"#x"}}`, `[null]`, `[1]`},
		{`{"allOf":[{"properties":{"a":{}}}],"unevaluatedProperties":false}`, `{"a":1}`, `{"b":1}`},
		{`{"type":"object","default":{"$ref":"file:///absent"},"properties":{"$ref":{"type":"null"}}}`, `{}`, `{"$ref":1}`},
	} {
		if m := checkResult(c.schema, c.fits); m != nil {
			t.Errorf("%.200s fails %.80s: %+v", c.schema, c.fits, m)
		}
		if m := checkResult(c.schema, c.breaks); m == nil || m.Unchecked {
			t.Errorf("%.200s on %.80s: %+v", c.schema, c.breaks, m)
		}
	}
}

func TestAMisfitNamesItsPlaceInTheServersSchema(t *testing.T) {
	got := checkResult(`{"items":{"$ref":"#/definitions/row"},"definitions":{"row":{"properties":{"n":{"type":"null"}}}}}`, `[{"n":"x"}]`)
	if want := (Misfit{Problem: "a value is of the wrong type", Place: "#/definitions/row/properties/n"}); *got != want {
		t.Errorf("%+v", got)
	}
}

// doubling returns a schema with 2^60 paths to its leaf.
func doubling(keyword, leaf string) string {
	defs := `"60":` + leaf
	for i := range 60 {
		defs += fmt.Sprintf(`,"%d":{%q:[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[3]d"}]}`, i, keyword, i+1)
	}
	return `{"$ref":"#/$defs/0","$defs":{` + defs + `}}`
}

func listOf(count int, item func(int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ",") + "]"
}

func TestWhatCannotBeCheckedSaysWhy(t *testing.T) {
	names := listOf(10_000, func(i int) string { return fmt.Sprintf(`"%d"`, i) })
	ways := listOf(100, func(i int) string { return `{"$ref":"#/x/` + strings.Repeat("0", i+1) + `"}` })
	manyWays := `{"x":[{"required":` + names + `}],"allOf":` + ways + `}`
	// Each of these lists reads "xxx…" when its strings are run together.
	alike := listOf(1<<14, func(i int) string {
		return listOf(28, func(j int) string { return `"` + strings.Repeat("x", (i>>(j/2)+j)%2) + `"` })
	})
	for _, c := range []struct {
		schema, result string
		why            error
	}{
		{`{"$ref":"https://schemas.test/a.json"}`, `{}`, errOutside},
		{`{"properties":{"a":{"$ref":"file:///absent"}}}`, `{}`, errOutside},
		{`{"$ref":"#/absent"}`, `{}`, errDangling},
		{`{"type":"thing"}`, `{}`, errInvalid},
		{`[]`, `{}`, errInvalid},
		{`{"allOf":` + listOf(maxParts, func(int) string { return "{}" }) + `}`, `{}`, errTooLarge},
		{manyWays, `{}`, errTooLarge},
		{`{"$ref":"#"}`, `{}`, errCostly},
		{`{"anyOf":[{"$ref":"#"},{"$ref":"#"}]}`, `{}`, errCostly},
		{doubling("anyOf", "false"), `{}`, errCostly},
		{doubling("allOf", "true"), `"` + strings.Repeat("x", 1<<20) + `"`, errCostly},
		{`{"allOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}]}`, strings.Repeat("[", 60) + strings.Repeat("]", 60), errCostly},
		{`{"items":{"$ref":"#"}}`, strings.Repeat("[", 9000) + strings.Repeat("]", 9000), errCostly},
		{`{"pattern":"(x?){1000}y"}`, `"` + strings.Repeat("x", 1<<20) + `"`, errCostly},
		{`{"uniqueItems":true}`, alike, errCostly},
		{`{"items":{"allOf":[{},{},{},{},{}]}}`, "[" + strings.Repeat("0,", maxSteps/5) + "0]", errCostly},
		{`{}`, `{"a":[` + strings.Repeat("0,", maxValues) + `"]"],"b":{}}`, errTooMany},
	} {
		if m := checkResult(c.schema, c.result); m == nil || *m != *unchecked(c.why) {
			t.Errorf("%.80s: %+v", c.schema, m)
		}
	}
}

func TestALongListIsChecked(t *testing.T) {
	const schema = `{"uniqueItems":true,"items":{"properties":{"id":{"type":"integer"}}}}`
	if m := checkResult(schema, listOf(50_000, func(i int) string { return fmt.Sprintf(`{"id":%d}`, i) })); m != nil {
		t.Errorf("%+v", m)
	}
	if m := checkResult(schema, listOf(50_000, func(int) string { return `{"id":1}` })); m == nil || m.Unchecked {
		t.Errorf("%+v", m)
	}
}

func TestArguments(t *testing.T) {
	const a, b = `{"properties":{"a":{}}}`, `{"properties":{"b":{}}}`
	for _, c := range []struct{ schema, arguments, undeclared string }{
		{a, `{"a":{"x":1}}`, ""},
		{a, `{"a":1,"A":1}`, "A"},
		{`{"type":"object"}`, `{"x":null}`, "x"},
		{``, `{"x":1}`, "x"},
		{`{"properties":{"x":false}}`, `{"x":1}`, "x"},
		{`{"required":["x"]}`, `{"x":1}`, ""},
		{`{"additionalProperties":true}`, `{"x":{"y":1}}`, ""},
		{`{"additionalProperties":` + a + `}`, `{"x":{"a":1,"y":1}}`, "x.y"},
		{`{"patternProperties":{"^x-":{}}}`, `{"x-a":1,"y":1}`, "y"},
		{`{"patternProperties":{"^(?!x)":{}}}`, `{"y":1}`, ""},
		{`{"allOf":[` + a + `],"oneOf":[` + b + `,{}]}`, `{"a":1,"b":1,"c":1}`, "c"},
		{`{"if":{"required":["k"]},"then":` + a + `,"not":` + b + `}`, `{"a":1,"b":1}`, "b"},
		{`{"$ref":"#/$defs/x","$defs":{"x":` + a + `,"unused":` + b + `}}`, `{"a":1,"b":1}`, "b"},
		{`{"properties":{"o":{"type":"object"},"l":{"type":"array"}}}`, `{"o":{"x":1},"l":[{"x":1}]}`, ""},
		{`{"properties":{"o":{"anyOf":[` + a + `,{"type":"null"}]}}}`, `{"o":{"x":1}}`, "o.x"},
		{`{"properties":{"o":{"anyOf":[` + a + `,{"type":"object"}]}}}`, `{"o":{"x":1}}`, ""},
		{`{"properties":{"l":{"items":` + a + `}}}`, `{"l":[{"a":1},{"x":1}]}`, "l.1.x"},
		{`{"properties":{"l":{"prefixItems":[` + a + `],"items":` + b + `}}}`, `{"l":[{"a":1},{"b":1}]}`, ""},
		{`{"properties":{"next":{"$ref":"#"}},"allOf":[{"$ref":"#"}]}`, `{"next":{"next":{"x":1}}}`, "next.next.x"},
		{`{"properties":{"a":{"type":"any","required":true,"$ref":"https://schemas.test/"}}}`, `{"a":1}`, ""},
		{doubling("anyOf", a), `{"a":1,"x":1}`, "x"},
		{`{"properties":{"o":{"type":"object","properties":{},"required":[]}}}`, `{"o":{"x":1}}`, ""},
		{`{"properties":{"o":{"type":["object","array"],"items":` + a + `}}}`, `{"o":{"x":1}}`, ""},
		{`{"properties":{"o":{"enum":[{"x":1}]}}}`, `{"o":{"x":1}}`, ""},
		{`{"properties":{"o":{"$ref":"#/$defs/any"}},"$defs":{"any":{}}}`, `{"o":{"x":1}}`, ""},
		{`{"properties":{"o":{"anyOf":[{"const":"none"},` + a + `]}}}`, `{"o":{"x":1}}`, "o.x"},
		{`{"properties":{"o":{"allOf":[` + a + `,{"description":"A thing."}]}}}`, `{"o":{"x":1}}`, "o.x"},
		{`{"properties":{"o":{"anyOf":[{"not":{}},` + a + `]}}}`, `{"o":{"x":1}}`, "o.x"},
		{`{"properties":{"o":{"properties":{"a":{}},"oneOf":[{"minProperties":1}]}}}`, `{"o":{"x":1}}`, "o.x"},
		{`{"properties":{"o":{"if":{},"then":` + a + `}}}`, `{"o":{"x":1}}`, "o.x"},
		{`{"properties":{"o":{"unevaluatedProperties":false}}}`, `{"o":{"x":1}}`, "o.x"},
		{`{"properties":{"l":{"anyOf":[{"type":"object"},{"type":"array","items":` + a + `}]}}}`, `{"l":[{"x":1}]}`, "l.0.x"},
	} {
		got := ""
		if m := checkArguments(c.schema, c.arguments); m != nil {
			got = m.Place
			if m.Unchecked {
				t.Errorf("%.200s: %+v", c.schema, m)
			}
		}
		if got != c.undeclared {
			t.Errorf("%.200s on %s: %q", c.schema, c.arguments, got)
		}
	}
	if m := checkArguments(`{"$ref":"file:///absent"}`, `{"a":1}`); m == nil || *m != *unchecked(errOutside) {
		t.Errorf("%+v", m)
	}
}

// A generator makes schemas and values from few names, so that they often meet.
type generator struct {
	*rand.Rand
	hostile bool // it also makes references and malformed keywords
}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) value(depth int) string {
	switch kind := g.IntN(4); {
	case depth > 0 && kind == 0:
		return listOf(g.IntN(4), func(int) string { return g.value(depth - 1) })
	case depth > 0 && kind == 1:
		return fmt.Sprintf(`{ %q : %s,"c":%s}`, g.pick("a", "b"), g.value(depth-1), g.value(depth-1))
	}
	return g.pick("null", "true", "false", "0", "2", "2.0", "-1.5", `""`, `"a"`, `"\\\"]"`, `"`+strings.Repeat("a", longString)+`"`)
}

func (g generator) schema(depth int) string {
	if depth == 0 {
		return g.pick("true", "false", "{}", `{"type":"string"}`, `{"type":"integer"}`)
	}
	keywords := map[string]json.RawMessage{}
	for range 1 + g.IntN(3) {
		name, value := g.keyword(depth - 1)
		if g.hostile && g.IntN(30) == 0 {
			value = g.value(2)
		}
		keywords[name] = json.RawMessage(value)
	}
	if g.hostile && g.IntN(4) == 0 {
		keywords["$ref"] = json.RawMessage(g.pick(`"#"`, `"#"`, `"#/items"`, `"#/anyOf/0"`, `"#/properties/a"`))
	}
	text, _ := json.Marshal(keywords)
	return string(text)
}

func (g generator) keyword(depth int) (name, value string) {
	switch g.IntN(8) {
	case 0:
		return g.pick("allOf", "anyOf", "oneOf", "prefixItems"), listOf(1+g.IntN(3), func(int) string { return g.schema(depth) })
	case 1:
		return g.pick("not", "if", "then", "else", "items", "contains"), g.schema(depth)
	case 2:
		return g.pick("additionalProperties", "propertyNames", "unevaluatedProperties", "unevaluatedItems"), g.schema(depth)
	case 3:
		return g.pick("properties", "patternProperties", "dependentSchemas"), `{"a":` + g.schema(depth) + `}`
	case 4:
		return g.pick("minimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "maxItems", "minProperties"), g.pick("1", "2")
	case 5:
		return "enum", listOf(3, func(int) string { return g.value(1) })
	case 6:
		return "type", g.pick(`"object"`, `"array"`, `["string","number"]`)
	}
	name, value, _ = strings.Cut(g.pick(`uniqueItems true`, `required ["a"]`, `pattern "^a+$"`, `const null`), " ")
	return name, value
}

func TestTranslatingAndDecodingChangeNoAnswer(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(1, 2))}
	for range 1500 {
		text := g.schema(3)
		var plain jsonschema.Schema
		if err := json.Unmarshal([]byte(text), &plain); err != nil {
			t.Fatal(err)
		}
		resolved, err := plain.Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		tool := NewTool(nil, jsontext.Value(text))
		for range 10 {
			result := []byte(g.value(3))
			var decoded any
			if err := json.Unmarshal(result, &decoded); err != nil {
				t.Fatal(err)
			}
			want := resolved.Validate(decoded)
			if got := tool.CheckResult(result); (got == nil) != (want == nil) {
				t.Fatalf("%s on %s: %+v, and alone the library says %v", text, result, got, want)
			}
		}
	}
}

func TestEveryCheckOfAHostileSchemaEnds(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(3, 4)), hostile: true}
	seen := map[string]bool{}
	for range 2000 {
		text := g.schema(3)
		if m := checkResult(text, g.value(4)); m != nil {
			seen[m.Problem] = true
		}
		if m := checkArguments(text, `{"a":`+g.value(4)+`}`); m != nil && m.Place == "" && !m.Unchecked {
			t.Fatalf("%s: %+v names no argument", text, m)
		}
	}
	for _, why := range []error{errCostly, errInvalid, errDangling} {
		if !seen[why.Error()] {
			t.Errorf("no schema led to %q", why)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(doubling("oneOf", `{"pattern":"a"}`), `{"a":["\\",1e999]}`)
	f.Add(`{"properties":{"a":{"$ref":"#"}},"uniqueItems":true}`, ` [ {"a":{}} , -0 ] `)
	f.Fuzz(func(t *testing.T, schema, value string) {
		if !jsontext.Value(schema).IsValid() || !jsontext.Value(value).IsValid() {
			return
		}
		for _, m := range []*Misfit{checkResult(schema, value), checkArguments(schema, value)} {
			if m != nil && m.Problem == "" {
				t.Errorf("%+v gives no reason", m)
			}
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	const file = `{` + draft7 + `"type":"object","properties":{"content":{"type":"string"}},"required":["content"],"additionalProperties":false}`
	const rows = `{"items":{"type":"object","properties":{"id":{"type":"integer"},"name":{"type":"string"}},"required":["id"]}}`
	row := func(i int) string { return fmt.Sprintf(`{"id":%d,"name":"%078d"}`, 100_000+i, i) }
	for _, c := range []struct{ name, schema, result string }{
		{"small", file, `{"content":"hello"}`},
		{"text of 1 MB", file, `{"content":"` + strings.Repeat(`a line of a file, with a \"word\" in quotes too.\n`, 20_000) + `"}`},
		{"rows of 1 MB", rows, listOf(10_000, row)},
		{"rows of 10 MB", rows, listOf(100_000, row)},
	} {
		b.Run(c.name, func(b *testing.B) {
			tool := NewTool(nil, jsontext.Value(c.schema))
			result := jsontext.Value(c.result)
			for b.Loop() {
				if m := tool.CheckResult(result); m != nil {
					b.Fatal(m)
				}
			}
		})
	}
}
