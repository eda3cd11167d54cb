package hookscript

import (
	"slices"
	"strings"
)

// The flags of kubectl itself and of its get, delete and patch. Knowing which take a value keeps a token from being
// mistaken for a name.
const (
	valuedFlags = "namespace selector field-selector filename kustomize output grace-period timeout raw patch " +
		"patch-file type subresource field-manager template sort-by chunk-size label-columns kubeconfig context " +
		"cluster server user username password token as as-group as-uid as-user-extra certificate-authority " +
		"client-certificate client-key tls-server-name request-timeout cache-dir profile profile-output kuberc " +
		"v vmodule log-flush-frequency"
	plainFlags = "all all-namespaces cascade dry-run force ignore-not-found interactive now recursive wait no-headers " +
		"show-kind show-labels show-managed-fields watch local insecure-skip-tls-verify match-server-version " +
		"warnings-as-errors disable-compression allow-missing-template-keys current prune help"
)

func longFlag(short byte) string {
	const shorts = "nlfkopsvLARiwh"
	longs := [...]string{
		"namespace", "selector", "filename", "kustomize", "output", "patch", "server", "v", "label-columns",
		"all-namespaces", "recursive", "interactive", "watch", "help",
	}
	if at := strings.IndexByte(shorts, short); at >= 0 {
		return longs[at]
	}
	return "unknown"
}

// invocation is a parsed command line of kubectl.
type invocation struct {
	verb      string
	operands  []string
	flags     map[string]string
	filenames []string
	// ambiguous is true if a word followed an unknown flag, and so may be its value.
	ambiguous bool
}

func parseInvocation(args []string) invocation {
	in := invocation{flags: map[string]string{}}
	valued, plain := strings.Fields(valuedFlags), strings.Fields(plainFlags)
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			in.operands = append(in.operands, args[i+1:]...)
			break
		}
		if len(arg) < 2 || arg[0] != '-' {
			in.operands = append(in.operands, arg)
			continue
		}
		name, value, hasValue := strings.Cut(arg[2:], "=")
		if arg[1] != '-' {
			// Short flags can be run together, and the last can have its value attached: -Rf dir, -nshop.
			for arg = arg[1:]; len(arg) > 1 && arg[1] != '=' && slices.Contains(plain, longFlag(arg[0])); arg = arg[1:] {
				in.flags[longFlag(arg[0])] = "true"
			}
			name, value, hasValue = longFlag(arg[0]), strings.TrimPrefix(arg[1:], "="), len(arg) > 1
		}
		switch {
		case hasValue:
		case slices.Contains(valued, name) && i+1 < len(args):
			i++
			value = args[i]
		default:
			value = "true"
			in.ambiguous = in.ambiguous || !slices.Contains(plain, name) && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-")
		}
		if in.flags[name] = value; name == "filename" {
			in.filenames = append(in.filenames, strings.Split(value, ",")...)
		}
	}
	if len(in.operands) > 0 {
		in.verb, in.operands = in.operands[0], in.operands[1:]
	}
	return in
}

func (in invocation) has(flag string) bool { return in.flags[flag] != "" && !in.isFalse(flag) }

func (in invocation) isFalse(flag string) bool {
	return slices.Contains([]string{"false", "f", "0"}, strings.ToLower(in.flags[flag]))
}

// isDryRun reports whether the command changes nothing. A computed --dry-run could be "none".
func (in invocation) isDryRun() bool {
	return slices.Contains([]string{"true", "client", "server"}, in.flags["dry-run"]) || in.has("local") || in.has("help")
}
