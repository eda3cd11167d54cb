// Package phrase builds the sentences and shell commands that findings are made of.
package phrase

import (
	"fmt"
	"strconv"
	"strings"
)

// Count is "1 Broker" or "2 Brokers".
func Count(n int, noun string) string {
	return strconv.Itoa(n) + " " + Pick(n, noun, plural(noun))
}

// Pick chooses the form that agrees with n.
func Pick(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

func plural(noun string) string {
	switch {
	case noun == "Endpoints":
		return noun
	case strings.HasSuffix(noun, "X"):
		return noun + "es"
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "x"), strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "sh"):
		return noun + "es"
	case len(noun) > 1 && strings.HasSuffix(noun, "y") && !strings.ContainsAny(noun[len(noun)-2:len(noun)-1], "aeiou"):
		return noun[:len(noun)-1] + "ies"
	}
	return noun + "s"
}

// List is "a", "a and b" or "a, b and c". Beyond limit items it ends "and 4 more".
func List(items []string, limit int) string {
	switch {
	case len(items) > limit:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
	case len(items) > 1:
		return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
	}
	return strings.Join(items, "")
}

// Each gives the text of every item.
func Each[T fmt.Stringer](items []T) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return texts
}
