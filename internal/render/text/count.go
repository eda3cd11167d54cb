package text

import (
	"strconv"
	"strings"

	"github.com/audit/audit/internal/phrase"
)

// Number writes n with thousands separators.
func Number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count is "1 Pod" or "2 Pods".
func Count(n int, noun string) string {
	return Number(n) + " " + phrase.Noun(n, noun)
}

// List is "a, b and c", or "a, b and 7 more" where total exceeds the items given.
func List(items []string, total int) string {
	switch {
	case total > len(items):
		return strings.Join(items, ", ") + " and " + Number(total-len(items)) + " more"
	case len(items) < 2:
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Some lists at most limit of the items.
func Some(items []string, limit int) string {
	return List(items[:min(limit, len(items))], len(items))
}
