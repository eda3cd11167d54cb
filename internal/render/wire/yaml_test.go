package wire

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func TestYAMLIsInBlockStyleAndKeepsTheOrder(t *testing.T) {
	got, err := encode(json.RawMessage(`{"z": 1, "list": [{"a": "no", "b": {"c": []}, "d": ["web-0"]}, [[true], {}], "1.34"], "a": null}`), YAML, "")
	want := `z: 1
list:
- a: "no"
  b:
    c: []
  d:
  - web-0
- - - true
  - {}
- "1.34"
a: null
`
	if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func FuzzYAMLKeepsEveryString(f *testing.F) {
	for _, seed := range []string{
		"", "~", "Null", "OFF", "y", "1e3", "0x1f", "2026-01-02", ".inf", "a: b", "a #b", "a,", "a ", " a", "- a", "{", "[", "}", "]",
		`a": "b`, `a\`, "it's (a) b/c", "a\nb", "\t\x00\x7f\u0085\u00a0\u2028\ufeff\uffff😀\U000e0001",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// YAML bounds the length of a key.
		if !utf8.ValidString(text) || len(text) > 100 {
			t.Skip()
		}
		want := map[string]any{"k" + text: text, "in a list": []any{text, map[string]any{text + "k": []any{text}}}}
		encoded, err := encode(want, YAML, "")
		if err != nil {
			t.Fatal(err)
		}
		var got map[string]any
		if err := yaml.UnmarshalStrict(encoded, &got); err != nil || !cmp.Equal(want, got) {
			t.Errorf("%v: got %q from\n%s", err, got, encoded)
		}
	})
}
