package e2e

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/audit/audit/"

// leaves stands for all the small libraries that have no layer of their own. They may import each other.
const leaves = "*"

// layers is the way that data flows. A component imports only those of earlier layers, and its own sub-packages.
func layers() [][]string {
	return [][]string{
		{"lists", "phrase", "userfile"},
		{"snapshot", "report"},
		{leaves},
		{"extract", "gate"},
		{"release", "config"},
		{"scan", "chart"},
		{"links"},
		{"simulate"},
		{"remains"},
		{"storage"},
		{"systems"},
		{"rules"},
		{"audit"},
		{"render", "plan", "verify", "leftovers"},
		{"cmd"},
		{"main", "testcluster", "testsnapshot", "bench"},
		{"e2e", "installtest"},
	}
}

// component is the top-level package that a directory of the repository belongs to.
func component(dir string) string {
	if dir == "." {
		return "main"
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(dir, "internal/"), "/")
	return name
}

func layerOf(name string) int {
	if at := slices.IndexFunc(layers(), func(layer []string) bool { return slices.Contains(layer, name) }); at >= 0 {
		return at
	}
	return layerOf(leaves)
}

// forbidden says why the code of one component may not import a package, if it may not.
func forbidden(from, imported string) string {
	dir, ours := strings.CutPrefix(imported, module)
	to := component(dir)
	switch {
	case strings.HasPrefix(imported, "k8s.io/client-go/") && !slices.Contains([]string{"scan", "cmd", "testcluster"}, from):
		return "only scan, cmd and testcluster talk to a cluster"
	case !ours || to == from:
		return ""
	case from == "render" && !slices.Contains([]string{"report", "phrase", "lists"}, to):
		return "render reads nothing but a report"
	case to == "scan" && from != "cmd" && from != "e2e":
		return "all that follows the scan is a pure function of a snapshot"
	case layerOf(to) > layerOf(from), layerOf(to) == layerOf(from) && layerOf(to) != layerOf(leaves):
		return "imports point one way, in the order of layers()"
	}
	return ""
}

// eachSource visits the Go files that are no tests, by their paths in the repository.
func eachSource(t *testing.T, visit func(name string)) {
	t.Helper()
	must(t, filepath.WalkDir(repository, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || file == repository:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go"):
			visit(strings.TrimPrefix(filepath.ToSlash(file), repository+"/"))
		}
		return nil
	}))
}

func TestImportsPointOneWay(t *testing.T) {
	checked := 0
	eachSource(t, func(name string) {
		parsed, err := parser.ParseFile(token.NewFileSet(), filepath.Join(repository, name), nil, parser.ImportsOnly)
		must(t, err)
		for _, spec := range parsed.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			must(t, err)
			if why := forbidden(component(path.Dir(name)), imported); why != "" {
				t.Errorf("%s imports %s: %s", name, imported, why)
			}
			checked++
		}
	})
	if checked == 0 {
		t.Error("no import was checked")
	}
}

func TestImportRulesForbid(t *testing.T) {
	for _, edge := range [][2]string{
		{"rules", "k8s.io/client-go/rest"},
		{"render", module + "internal/snapshot"},
		{"links", module + "internal/simulate"},
		{"audit", module + "internal/scan"},
		{"cmd", module + "internal/testcluster"},
		{"rules", module + "internal/testsnapshot"},
		{"suggest", module + "internal/rules"},
	} {
		if forbidden(edge[0], edge[1]) == "" {
			t.Errorf("%s may import %s", edge[0], edge[1])
		}
	}
}

// Operators are named by the words of their API groups and programs. Data stores and distributions are no operators.
var operatorName = regexp.MustCompile(`(?i)karmada|argo ?cd|argoproj|\bflux|longhorn|\brook\b|crossplane|karpenter|azure|cert-manager|open-cluster|external-secrets|\baws\b|cnrm|manifestwork|work agent`)

func TestOnlySystemsNamesAnOperator(t *testing.T) {
	named := 0
	eachSource(t, func(name string) {
		text, err := os.ReadFile(filepath.Join(repository, name))
		must(t, err)
		switch found := operatorName.Find(text); {
		case found == nil:
		case component(path.Dir(name)) == "systems":
			named++
		default:
			t.Errorf("%s names %s: what one operator does belongs in internal/systems", name, found)
		}
	})
	if named == 0 {
		t.Error("the pattern finds no operator even in internal/systems")
	}
}
