package script

import (
	"regexp"
	"slices"
	"strings"
)

var (
	nameWord = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	// Programs have short lower-case names with few digits, and generated secrets have not.
	programName = regexp.MustCompile(`^[a-z]{1,24}([0-9]{1,3}[a-z]{0,12})?([-_.]([a-z]{1,24}([0-9]{1,3}[a-z]{0,12})?|[0-9]{1,3})){0,6}$`)
)

// Words splits the name of a flag, variable or key, in any style, into lower-case words.
func Words(name string) []string {
	words := nameWord.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// Sensitive reports whether the name of a flag or variable says that it holds a password, token or key, and not the
// name or place of one. "Secret" alone does not count, as it mostly stands for the name of a Secret.
func Sensitive(name string) bool {
	words := Words(name)
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	if slices.Contains([]string{"name", "names", "secretname", "namespace", "ref", "file", "path", "dir", "host", "url", "service", "endpoint"}, last) {
		return false
	}
	if last == "secret" {
		return len(words) > 1 && slices.Contains([]string{"client", "api", "app", "jwt", "session", "shared", "cookie", "hmac", "signing"}, words[len(words)-2])
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"pass", "pw", "pwd", "auth", "cookie", "salt", "pin"}, word) ||
			slices.ContainsFunc([]string{"password", "passwd", "passphrase", "token", "key", "credential"}, func(ending string) bool {
				return strings.HasSuffix(strings.TrimSuffix(word, "s"), ending)
			})
	})
}
