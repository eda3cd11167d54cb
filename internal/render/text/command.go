package text

import "strings"

const (
	continuation = ` \`
	hang         = "  "
)

// WrapCommand breaks one line of shell so that it pastes as the same command: only between words, with a backslash.
// A word longer than width stays whole, and so does a line whose quotes do not close.
func WrapCommand(command string, width int) []string {
	if Width(command) <= width {
		return []string{command}
	}
	words, comment, closed := shellWords(command)
	if !closed {
		return []string{command}
	}
	var lines []string
	if comment != "" {
		// A backslash does not continue a comment, so it moves above its command.
		for _, line := range Wrap(strings.TrimSpace(comment[1:]), width-2) {
			lines = append(lines, "# "+line)
		}
	}
	if len(words) == 0 {
		return lines
	}
	room := width - len(continuation)
	parts := fill(joinFlags(words, room-len(hang)), room, room-len(hang))
	for i, part := range parts {
		if i > 0 {
			part = hang + part
		}
		if i < len(parts)-1 {
			part += continuation
		}
		lines = append(lines, part)
	}
	return lines
}

// shellWords splits at the spaces that a shell would split at, and keeps each word as it is spelled.
func shellWords(line string) (words []string, comment string, closed bool) {
	var closers []byte
	start := 0
	for i := 0; i < len(line); i++ {
		c, inside := line[i], byte(0)
		if len(closers) > 0 {
			inside = closers[len(closers)-1]
		}
		switch {
		case inside != 0 && c == closing(inside):
			closers = closers[:len(closers)-1]
		case inside == '\'':
		case c == '\\':
			i++
		case inside == '$':
		case c == '$' && i+1 < len(line) && opens(line[i+1], inside) != 0:
			i++
			closers = append(closers, opens(line[i], inside))
		case c == '"' || c == '`' || c == '\'' && inside != '"':
			closers = append(closers, c)
		case inside != 0:
		case c == '#' && i == start:
			return words, line[i:], true
		case c == ' ':
			if i > start {
				words = append(words, line[start:i])
			}
			start = i + 1
		}
	}
	if start < len(line) {
		words = append(words, line[start:])
	}
	return words, "", len(closers) == 0
}

// opens gives the mark of what "$" followed by c begins: a substitution, an expansion, or '$' for $'...'.
func opens(c, inside byte) byte {
	switch {
	case c == '(':
		return ')'
	case c == '{':
		return '}'
	case c == '\'' && inside != '"':
		return '$'
	}
	return 0
}

func closing(mark byte) byte {
	if mark == '$' {
		return '\''
	}
	return mark
}

// joinFlags keeps "-n shop" on one line.
func joinFlags(words []string, width int) []string {
	return join(words, width, func(before, word string) bool {
		return strings.HasPrefix(before, "-") && !strings.Contains(before, "=") && !strings.HasPrefix(word, "-")
	})
}
