package release

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/audit/audit/internal/input"
	"github.com/audit/audit/internal/read/extract"
	"github.com/audit/audit/internal/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func stored(revision int, documents ...string) *helmrelease.Release {
	return &helmrelease.Release{
		Name: "web", Namespace: "shop", Version: revision, Info: &helmrelease.Info{Status: helmrelease.StatusFailed},
		Chart: &chart.Chart{Metadata: &chart.Metadata{Name: "top", Version: "1.0.0"}}, Manifest: "---\n" + strings.Join(documents, "\n---\n"),
	}
}

func packed(name string, data []byte) Record {
	var buffer bytes.Buffer
	w := must(gzip.NewWriterLevel(&buffer, gzip.BestSpeed))
	must(w.Write(data))
	must(0, w.Close())
	return plain(name, buffer.Bytes())
}

func plain(name string, data []byte) Record {
	return Record{snapshot.SecretKind.Named("shop", name), base64.StdEncoding.AppendEncode(nil, data)}
}

func record(r *helmrelease.Release) Record {
	return packed(fmt.Sprint("v", r.Version), must(json.Marshal(r)))
}

func load(records ...Record) (*snapshot.Release, error) {
	return Load(extract.New(nil), snapshot.ReleaseKey{Namespace: "shop", Name: "web"}, snapshot.SecretStore, records, nil)
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\ndata:\n  a: planted\nmetadata:\n  name: " + name
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func describe(documents []snapshot.Document) (lines []string) {
	for _, d := range documents {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(d.Object.ID, " as ", d.SortKind, " kept=", d.Kept, " ", d.Source)))
	}
	return lines
}

func TestManifest(t *testing.T) {
	r := stored(1,
		"# Source: top/charts/db/charts/lib/templates/a.yaml\n"+configMap("a")+"\n  annotations: {helm.sh/resource-policy: ''}",
		"# only a comment",
		"{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Service, metadata: {name: b, annotations: {helm.sh/resource-policy: keep}}}]}",
		"{apiVersion: v1, kind: ConfigMapList, metadata: {annotations: {helm.sh/resource-policy: keep}}, items: [{metadata: {name: c, namespace: x}}]}",
		configMap("d")+"\n  annotations: {helm.sh/hook: pre-delete}",
	)
	r.Chart.Metadata.Dependencies = []*chart.Dependency{{Name: "redis", Alias: "cache"}}
	r.Chart.Files = []*chart.File{{Name: "crds/x/e.yml", Data: []byte(configMap("e"))}, {Name: "crds/f.txt", Data: []byte(configMap("f"))}}
	got := must(load(record(r)))
	expect(t, describe(got.Manifest), []string{
		"ConfigMap a as ConfigMap kept=true top/charts/db/charts/lib/templates/a.yaml",
		"Service b as List kept=false", "ConfigMap x/c as ConfigMapList kept=true",
	})
	expect(t, describe(got.CRDFolder), []string{"ConfigMap e as ConfigMap kept=false top/crds/x/e.yml"})
	expect(t, got.Subcharts, []string{"cache", "db", "lib"})
	expect(t, []string{got.Status, got.ManifestError, got.Hooks[0].Object.Name}, []string{"failed", "", "d"})
	expect(t, got.Hooks[0].Events, []string{})
}

func TestManifestErrorQuotesNothing(t *testing.T) {
	for document, want := range map[string]string{
		"a: b\nplanted: [": "document 2: invalid YAML at line 2",
		"a: *planted":      `document 2: invalid YAML: a value that begins with "*" needs quotes, or is an alias of an unknown anchor`,
		"planted":          "document 2: it is not a Kubernetes object",
		"a: planted":       "document 2: the object has no kind or no apiVersion",
	} {
		expect(t, must(load(record(stored(1, configMap("a"), document)))).ManifestError, want)
	}
}

func TestHistory(t *testing.T) {
	first := stored(2, configMap("stays")+"\n  namespace: shop", configMap("gone"), "spec: &n {name: aliased}\napiVersion: v1\nkind: Pod\nmetadata: *n")
	first.Hooks = []*helmrelease.Hook{{Manifest: configMap("old-hook")}}
	// Helm 4 adds fields, and gzip is optional.
	last := strings.Replace(string(must(json.Marshal(stored(10, configMap("stays"))))), "{", `{"apply_method":"ssa",`, 1)
	got := must(load(
		plain("v10", []byte(last)), Record{snapshot.SecretKind.Named("shop", "v11"), []byte("planted!")}, record(first),
		packed("v12", []byte(`{"version":12,"info":{},"chart":7}`)), record(stored(9, configMap("gone"))),
	))
	var dropped []string
	for _, d := range got.Dropped {
		dropped = append(dropped, fmt.Sprint(d.Object.Name, " ", d.Revision, " ", d.Hook))
	}
	expect(t, dropped, []string{"gone 9 false", "old-hook 2 true", "aliased 2 false"})
	expect(t, fmt.Sprint(got.Revision, got.Records, got.BrokenRecords), "10 [Secret shop/v2 Secret shop/v9 Secret shop/v10] [Secret shop/v11 Secret shop/v12]")
}

func TestOnlyRecordCannotBeRead(t *testing.T) {
	for _, c := range []struct {
		record Record
		want   error
	}{
		{plain("not JSON", []byte("planted")), errUnreadable},
		{packed("no info", []byte(`{"version":1}`)), errUnreadable},
		{packed("too large", make([]byte, maxRecordBytes+1)), ErrTooLarge},
	} {
		if _, err := load(c.record); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", c.record.ID.Name, err, c.want)
		}
	}
}

func TestHooks(t *testing.T) {
	scriptIn := func(name, target string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {run.sh: 'login -p planted; kubectl delete cm %s'}}", name, target)
	}
	r := stored(1, scriptIn("a", "overridden"), scriptIn("b", "in-manifest"))
	r.Config = map[string]any{"password": "planted"}
	r.Chart.Templates = []*chart.File{{Name: "templates/a.yaml", Data: []byte("run.sh: login -p {{ .Values.password }}")}}
	r.Hooks = []*helmrelease.Hook{
		{Weight: 5, Events: []helmrelease.HookEvent{helmrelease.HookPostDelete}, Manifest: `{apiVersion: batch/v1, kind: Job, metadata: {generateName: clean-},
 spec: {template: {spec: {containers: [{command: [sh, -c, 'sh /a/run.sh; sh /b/run.sh; sh /c/run.sh'], env: [{name: A, value: planted}],
 volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /b}, {name: c, mountPath: /c}]}],
 volumes: [{name: a, configMap: {name: a}}, {name: b, configMap: {name: b}}, {name: c, secret: {secretName: c}}]}}}}`},
		{Name: "z", Weight: -1, Manifest: configMap("z")},
		{Name: "a", Weight: -1, Manifest: scriptIn("a", "in-hook")},
	}
	got := must(FromHelm(extract.New(nil), r, func(id snapshot.ID) (map[string]string, bool) {
		return map[string]string{"run.sh": "kubectl delete cm live"}, id == snapshot.SecretKind.Named("shop", "c")
	}))
	expect(t, []string{got.Hooks[0].Object.Name, got.Hooks[1].Object.Name, got.Hooks[2].GenerateName}, []string{"a", "z", "clean-"})
	expect(t, got.Hooks[2].Script, &snapshot.Script{
		Programs: []string{"login", "kubectl"},
		Deletes:  []snapshot.Target{{Type: "cm", Name: "in-hook"}, {Type: "cm", Name: "in-manifest"}, {Type: "cm", Name: "live"}},
	})
	if encoded := must(json.Marshal(got)); bytes.Contains(encoded, []byte("planted")) {
		t.Errorf("leaked: %s", encoded)
	}
}

func TestHookMountsWhatAnInstallHookApplies(t *testing.T) {
	inner := "{apiVersion: v1, kind: ConfigMap, metadata: {name: inner}, data: {ns.yaml: '{apiVersion: v1, kind: Namespace, metadata: {name: system}}'}}"
	r := stored(1, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: outer}, data: {inner.yaml: %q}}", inner))
	r.Hooks = []*helmrelease.Hook{{Events: []helmrelease.HookEvent{helmrelease.HookPostDelete}, Manifest: `{apiVersion: v1, kind: Pod,
 spec: {containers: [{command: [kubectl, delete, -f, /m], volumeMounts: [{name: m, mountPath: /m}]}], volumes: [{name: m, configMap: {name: inner}}]}}`}}
	expect(t, must(FromHelm(extract.New(nil), r, nil)).Hooks[0].Script.Deletes, []snapshot.Target{{Type: "Namespace", Name: "system", From: "inner"}})
}

func TestGeneratedKeys(t *testing.T) {
	secret := func(source string, data map[string]string) string {
		encoded := map[string][]byte{}
		for key, value := range data {
			encoded[key] = []byte(value)
		}
		return fmt.Sprintf("# Source: %s\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: %s", source, must(json.Marshal(encoded)))
	}
	r := stored(1,
		secret("top/templates/s.yaml", map[string]string{
			"password": "qwzrtplk", "url": "postgres://app:Xk29fPq1Lm@db:5432/app", "app.ini": "port = 1\npassword = Xk29fPq1Lm\n",
			"given-password": "Given-9", "default-password": "Default-9", "literal-password": "Literal-9", "encoded-password": "Encoded-99",
			"pin": "12345678", "given-url": "postgres://app:Given-9@db/app", "host": "web-db.shop.svc", "username": "AppUser", "port": "5432", "token": "",
		}),
		secret("top/charts/db/templates/s.yaml", map[string]string{"root-password": "aB3dE5gH7j", "default-password": "changeme"}),
	)
	r.Config = map[string]any{"auth": []any{map[string]any{"password": "Given-9", "pin": 12345678}}}
	r.Chart.Values = map[string]any{"password": "Default-9"}
	r.Chart.Templates = []*chart.File{{Data: []byte(`{{ "Literal-9" | b64enc }} RW5jb2RlZC05OQ==`)}}
	got := must(load(record(r)))
	expect(t, got.Manifest[0].Object.Details.Secret.GeneratedKeys, []string{"app.ini", "password", "url"})
	expect(t, got.Manifest[1].Object.Details.Secret.GeneratedKeys, []string{"root-password"})
	if encoded := string(must(json.Marshal(got))); strings.Contains(encoded, "aB3dE5gH7j") || strings.Contains(encoded, "YUIzZEU1Z0g3") {
		t.Errorf("leaked: %s", encoded)
	}
}

func TestBombsAreRefusedCheaply(t *testing.T) {
	for name, bomb := range map[string]Record{
		"gzip":                    packed("v2", make([]byte, 2*maxRecordBytes)),
		"values":                  packed("v2", []byte(`{"hooks":[`+strings.Repeat("{},", maxRecordValues)+`{}]}`)),
		"documents":               record(stored(2, strings.Repeat("a\n---\n", maxDocuments+1))),
		"values across documents": record(stored(2, strings.Repeat("a: ["+strings.Repeat("{},", 100_000)+"]\n---\n", 6))),
		"aliases":                 record(stored(2, "a: &a "+strings.Repeat("x", 1<<18)+"\nb: ["+strings.Repeat("*a,", 5000)+"]")),
	} {
		var before, after runtime.MemStats
		good := record(stored(1))
		runtime.ReadMemStats(&before)
		_, err := load(good, bomb)
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrTooLarge) && !errors.Is(err, input.ErrYAMLTooLarge) || spent > maxRecordBytes/2 {
			t.Errorf("%s: got %v after allocating %d bytes", name, err, spent)
		}
	}
}

// BenchmarkLoad reads ten revisions of 5 MB, in which every document differs.
func BenchmarkLoad(b *testing.B) {
	var records []Record
	for revision := range 10 {
		var documents []string
		for i := range 25 {
			schema := strings.Repeat("    - description: "+strings.Repeat("some words ", 7)+"\n", 2000)
			documents = append(documents, fmt.Sprintf("apiVersion: g/v1\nkind: K\nmetadata:\n  name: n%d\n  labels: {v: v%d}\nspec:\n%s", i, revision, schema))
		}
		records = append(records, record(stored(revision, documents...)))
	}
	b.ReportAllocs()
	for b.Loop() {
		must(load(records...))
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(must(json.Marshal(stored(2, configMap("a")))), configMap("b"))
	f.Add([]byte(`{"version":3,"info":{"deleted":""},"hooks":[null,{}],"chart":{"metadata":{"dependencies":[null]},"files":[null]}}`),
		"{kind: List, items: [null]}")
	f.Fuzz(func(t *testing.T, content []byte, manifest string) {
		r, err := load(plain("fuzzed", content), record(stored(1, manifest)))
		if err != nil {
			return
		}
		var file bytes.Buffer
		must(0, snapshot.Write(&file, &snapshot.Snapshot{Releases: []*snapshot.Release{r}}))
		if _, err := snapshot.Read(&file); err != nil || len(r.Records)+len(r.BrokenRecords) != 2 {
			t.Errorf("records %v and %v, read back with %v", r.Records, r.BrokenRecords, err)
		}
	})
}
