package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/audit/audit/internal/suggest"
	"github.com/audit/audit/internal/userfile"
)

// maxFileBytes holds several thousand waivers.
const maxFileBytes = 1 << 20

// findFile gives the file that was asked for, or else the first that exists of the usual ones.
func findFile(sources Sources) string {
	if flag := sources.Flags.Lookup("config"); flag != nil && flag.Changed {
		return flag.Value.String()
	}
	if path := sources.Env[configVariable]; path != "" {
		return path
	}
	dirs := []string{"."}
	if sources.UserDir != "" {
		dirs = append(dirs, filepath.Join(sources.UserDir, "audit"), sources.UserDir)
	}
	for _, dir := range dirs {
		for _, name := range []string{".audit.yaml", ".audit.yml"} {
			path := filepath.Join(dir, name)
			// A dangling link is found, and then fails to be read. A home directory that is closed to us has no file.
			if _, err := os.Lstat(path); err == nil || dir == "." && !errors.Is(err, fs.ErrNotExist) {
				return path
			}
		}
	}
	return ""
}

// readFile works on YAML's nodes, for the line numbers and for scalars as they are written: as a number, the Helm
// version 3.20 would be 3.2.
func (l *loader) readFile(sources Sources) ([]entry, error) {
	if l.File = findFile(sources); l.File == "" && sources.Flags.Changed("config") {
		return nil, errors.New("--config names no file")
	} else if l.File == "" {
		return nil, nil
	}
	text, err := userfile.Read(l.File, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("read the configuration: %w", err)
	}
	root, err := onlyDocument(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.File, err)
	}
	names := []string{waiversKey}
	for _, k := range keys() {
		names = append(names, k.Name)
	}
	fields, err := l.fields(root, "key", names)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, k := range keys() {
		if node, found := fields[k.Name]; found {
			more, err := l.entries(k, node)
			if err != nil {
				return nil, err
			}
			entries = append(entries, more...)
		}
	}
	return entries, l.readWaivers(fields[waiversKey])
}

// onlyDocument is nil for a file without content.
func onlyDocument(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: ") + likelyCause(text))
		case isNull(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second YAML document begins; join the two", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

// likelyCause names what pasting does to YAML, which its own errors don't.
func likelyCause(text []byte) string {
	switch {
	case bytes.Contains(text, []byte("\n\t")):
		return " (indent with spaces, not tabs)"
	case bytes.Contains(text, []byte("\u00a0")):
		return " (the file has no-break spaces: replace them with plain ones)"
	case bytes.Contains(text, []byte("```")):
		return " (remove the lines of backticks)"
	}
	return ""
}

func (l *loader) entries(k key, node *yaml.Node) ([]entry, error) {
	if k.Name == severityKey && node.Kind == yaml.MappingNode {
		return l.severityEntries(k, node)
	}
	items := []*yaml.Node{node}
	if k.list && (node.Kind == yaml.SequenceNode || isNull(node)) {
		items = node.Content
	}
	e := entry{key: k, origin: l.at(node) + ": " + k.Name}
	for _, item := range items {
		value, err := l.scalar(k.Name, item)
		if err != nil {
			return nil, err
		}
		// The file may have come with somebody else's checkout.
		if _, file, _ := strings.Cut(value, "="); k.Name == outputKey && file != "" && !filepath.IsLocal(file) {
			return nil, fmt.Errorf("%s: %s is outside the working directory; only -o can write there", e.origin, file)
		}
		e.values = append(e.values, value)
	}
	return []entry{e}, nil
}

func (l *loader) severityEntries(k key, node *yaml.Node) ([]entry, error) {
	fields, err := l.fields(node, "rule", l.rules)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, rule := range l.rules {
		if level, found := fields[rule]; found {
			value, err := l.scalar(rule, level)
			if err != nil {
				return nil, err
			}
			entries = append(entries, entry{key: k, values: []string{rule + "=" + value}, origin: l.at(level) + ": " + rule})
		}
	}
	return entries, nil
}

// fields reads a mapping whose keys must be among the names, in any letter case, and each there once.
func (l *loader) fields(node *yaml.Node, what string, names []string) (map[string]*yaml.Node, error) {
	fields := map[string]*yaml.Node{}
	if isNull(node) {
		return fields, nil
	}
	if node.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("%s: expected lines of the form \"key: value\"", l.at(node))
	}
	for pair := range slices.Chunk(node.Content, 2) {
		name, err := suggest.OneOf(what, pair[0].Value, names)
		if unlike := new(suggest.UnknownError); errors.As(err, &unlike) {
			err = fmt.Errorf("%w: use %s", err, suggest.List(names))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", l.at(pair[0]), err)
		}
		if _, repeated := fields[name]; repeated {
			return nil, fmt.Errorf("%s: %s is set twice", l.at(pair[0]), name)
		}
		fields[name] = resolved(pair[1])
	}
	return fields, nil
}

func (l *loader) scalar(name string, node *yaml.Node) (string, error) {
	switch node = resolved(node); {
	case node.Kind != yaml.ScalarNode:
		return "", fmt.Errorf("%s: %s takes a plain value here, not a list or a mapping", l.at(node), name)
	case isNull(node) || strings.TrimSpace(node.Value) == "":
		return "", fmt.Errorf("%s: %s has no value", l.at(node), name)
	}
	return strings.TrimSpace(node.Value), nil
}

func (l *loader) at(node *yaml.Node) string { return fmt.Sprintf("%s:%d", l.File, node.Line) }

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node == nil || node.ShortTag() == "!!null" }
