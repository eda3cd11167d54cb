package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/cli/values"
	"helm.sh/helm/v3/pkg/getter"

	"github.com/audit/audit/internal/userfile"
	"github.com/audit/audit/internal/yamldoc"
)

const maxValuesBytes = 16 << 20

// Values is the flags by which a user gives values.
type Values struct {
	values.Options
	// Stdin is the file "-".
	Stdin io.Reader
	// AllDocuments merges every document of a file, as Helm 4 does. Helm 3 reads the first.
	AllDocuments bool
}

// Merge leaves the merging to Helm, but reads the files itself, in whatever encoding they were saved. No error
// quotes a value.
func (v Values) Merge(remote Remote) (map[string]any, error) {
	SilenceHelm()
	getters := getter.All(remote.settings())
	options, read := v.Options, documents{}
	options.ValueFiles = nil
	for _, name := range v.ValueFiles {
		parts, err := v.readFile(name, getters)
		if err != nil {
			return nil, errors.New(withoutCredentials(fmt.Sprintf("values file %s: %v", name, err)))
		}
		for _, part := range parts {
			address := documentScheme + ":" + strconv.Itoa(len(read))
			read[address], options.ValueFiles = part, append(options.ValueFiles, address)
		}
	}
	merged, err := options.MergeValues(append(getters, read.provider()))
	if err != nil {
		return nil, settingError(err)
	}
	return merged, nil
}

func (v Values) readFile(name string, getters getter.Providers) ([][]byte, error) {
	text, err := v.readText(name, getters)
	if err != nil {
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, failure.Err
		}
		return nil, err
	}
	parts := []string{string(text)}
	if v.AllDocuments {
		parts = documentStart.Split(string(text), -1)
	}
	var read [][]byte
	linesBefore := 0
	for _, part := range parts {
		// The padding makes an error's line the file's.
		content, err := yamldoc.ToJSON(strings.Repeat("\n", linesBefore) + part)
		if err != nil {
			return nil, err
		}
		if string(content) != "null" && content[0] != '{' {
			return nil, errors.New("it must hold \"key: value\" lines, not a list or a bare text")
		}
		read, linesBefore = append(read, []byte(part)), linesBefore+strings.Count(part, "\n")
	}
	return read, nil
}

var documentStart = regexp.MustCompile(`(?m)^---[ \t]*(#.*)?$`)

func (v Values) readText(name string, getters getter.Providers) ([]byte, error) {
	if strings.TrimSpace(name) == "-" {
		return userfile.ReadAll(v.Stdin, maxValuesBytes)
	}
	if address, err := url.Parse(name); err == nil {
		if client, err := getters.ByScheme(address.Scheme); err == nil {
			body, err := client.Get(name, getter.WithURL(name))
			if err != nil {
				return nil, err
			}
			return userfile.ReadAll(body, maxValuesBytes)
		}
	}
	return userfile.Read(name, maxValuesBytes)
}

var failedFlag = regexp.MustCompile(`^failed parsing (--set[a-z-]*) data`)

// settingError drops Helm's words: where a password holds a comma, they quote its second half as a key.
func settingError(err error) error {
	flag := failedFlag.FindStringSubmatch(err.Error())
	unread, isFile := errors.AsType[*fs.PathError](err)
	switch {
	case flag == nil:
		return errors.New("the values cannot be merged")
	case isFile:
		return fmt.Errorf("%s: cannot read %s: %w", flag[1], unread.Path, unread.Err)
	case flag[1] == "--set-json":
		return errors.New("--set-json cannot be parsed: write KEY=JSON")
	}
	return fmt.Errorf(`%s cannot be parsed: write KEY=VALUE, with "\," for a comma in a value, and set no key below one that is not a map`, flag[1])
}

const documentScheme = "audit-values"

// documents serves text that is in memory to Helm, which otherwise takes only the names of files.
type documents map[string][]byte

func (d documents) Get(address string, _ ...getter.Option) (*bytes.Buffer, error) {
	return bytes.NewBuffer(d[address]), nil
}

func (d documents) provider() getter.Provider {
	return getter.Provider{Schemes: []string{documentScheme}, New: func(...getter.Option) (getter.Getter, error) { return d, nil }}
}
