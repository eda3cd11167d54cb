package e2e

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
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
		{"lists", "userfile"},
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
		{"main", "testcluster"},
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

func TestImportsPointOneWay(t *testing.T) {
	checked := 0
	must(t, filepath.WalkDir(repository, func(file string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(filepath.ToSlash(file), repository+"/")
		switch {
		case err != nil || file == repository:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		must(t, err)
		for _, spec := range parsed.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			must(t, err)
			if why := forbidden(component(path.Dir(name)), imported); why != "" {
				t.Errorf("%s imports %s: %s", name, imported, why)
			}
			checked++
		}
		return nil
	}))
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
		{"suggest", module + "internal/rules"},
	} {
		if forbidden(edge[0], edge[1]) == "" {
			t.Errorf("%s may import %s", edge[0], edge[1])
		}
	}
}
