package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/audit/audit/internal/userfile"
)

func sample(objects int) *Snapshot {
	at := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	s := &Snapshot{
		FormatVersion: FormatVersion, TakenAt: at, Cluster: Cluster{Context: "prod"}, Scope: Scope{Everything: true},
		Types: []Type{{GroupKind: PodKind, Resource: "pods"}}, Gaps: []Gap{{Reason: GapForbidden}},
		Releases: []*Release{{ReleaseKey: ReleaseKey{"shop", "web"}, Manifest: []Document{{Object: &Object{ID: PodKind.Named("", "a")}}}}},
	}
	for i := range objects {
		s.Objects = append(s.Objects, &Object{
			ID: PodKind.Named("shop", fmt.Sprintf("web-%06d", i)), Version: "v1", UID: fmt.Sprintf("%036d", i), Created: at,
			Labels: map[string]string{"app": "web", "shard": fmt.Sprint(i / 2)}, Annotations: map[string]string{HookAnnotation: "test"},
			Managers: []Manager{{Name: "helm", Body: true}},
		})
	}
	return s
}

func written(t testing.TB, s *Snapshot) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := Write(&file, s); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestFileHoldsTheWholeSnapshot(t *testing.T) {
	want := sample(3)
	file := written(t, want)
	got, err := Read(bytes.NewReader(file))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	// This fails when Snapshot gains a field that Write does not know.
	whole, err := json.Marshal(want)
	if err != nil || !bytes.Equal(whole, bytes.ReplaceAll(file, []byte("\n"), nil)) {
		t.Errorf("wrote %s, want %s, %v", file, whole, err)
	}
}

func refusals() map[string]string {
	return map[string]string{
		`{"formatVersion":2,"objects":{}}`:                                                  "upgrade audit",
		`{"schemaVersion":1,"objects":[{}]}`:                                                "it is a report",
		`{"kind":"Pod"}`:                                                                    "not a snapshot",
		`{"formatVersion":1,"objects":[{"ki`:                                                "cut short",
		`{"formatVersion":1,"objects":[null]}`:                                              "no kind or no name",
		`{"formatVersion":1,"releases":[null]}`:                                             "a release has no name",
		`{"formatVersion":1,"takenAt":"Monday"}`:                                            "RFC 3339",
		`{"formatVersion":1,"releases":[{"name":"a","upgrade":{"hooks":[null]}}]}`:          "has no object",
		`{"formatVersion":1,"objects":[{"kind":"A","name":"a","details":{"workload":{}}}]}`: "no Pod template",
		`{"formatVersion":1,"types":[],"releases":[],"objects":[]}`:                         `lacks the list "gaps"`,
		`{"formatVersion":1,"types":[],"releases":[],"gaps":[],"objects":null}`:             `lacks the list "objects"`,
		`{"formatVersion":1,"types":[],"releases":[],"gaps":[],"objects":[{"kind":"A","name":"a","uid":"u"},{"kind":"A","name":"b","uid":"u"}]}`: "two objects",
	}
}

func TestReadRefuses(t *testing.T) {
	for file, want := range refusals() {
		if _, err := Read(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", file, err, want)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	file := written(b, sample(20_000))
	b.SetBytes(int64(len(file)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Read(bytes.NewReader(file)); err != nil {
			b.Fatal(err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(written(f, sample(2)))
	for file := range refusals() {
		f.Add([]byte(file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		s, err := Read(bytes.NewReader(file))
		if err != nil {
			if strings.Contains(err.Error(), "\n") {
				t.Errorf("the error has several lines: %v", err)
			}
			return
		}
		first := written(t, s)
		if again, err := Read(bytes.NewReader(first)); err != nil || !bytes.Equal(first, written(t, again)) {
			t.Errorf("%s changed when read again: %v", first, err)
		}
	})
}

func TestABombIsRefusedCheaply(t *testing.T) {
	pod := `{"kind":"Pod","name":"a","details":{"pod":{"containers":[` + strings.Repeat("{},", 400_000) + `{}]}}},`
	bomb := strings.NewReader(`{"formatVersion":1,"objects":[` + strings.Repeat(pod, 8))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Read(bomb)
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, userfile.ErrTooLarge) || spent > 16<<20 {
		t.Errorf("got %v after allocating %d bytes", err, spent)
	}
}
