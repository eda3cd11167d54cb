package render

import (
	"fmt"
	"strings"
)

// Format is a way to write a report.
type Format string

// The formats.
const (
	Table    Format = "table"
	Wide     Format = "wide"
	JSON     Format = "json"
	YAML     Format = "yaml"
	Markdown Format = "markdown"
	JUnit    Format = "junit"
	SARIF    Format = "sarif"
	HTML     Format = "html"
)

// Formats lists every format, the default first.
func Formats() []Format {
	return []Format{Table, Wide, JSON, YAML, Markdown, JUnit, SARIF, HTML}
}

func unknownFormat(name string) error {
	var names []string
	for _, format := range Formats() {
		names = append(names, string(format))
	}
	return fmt.Errorf("unknown format %q: use one of %s", name, strings.Join(names, ", "))
}
