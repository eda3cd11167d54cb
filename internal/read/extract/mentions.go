package extract

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/phrase"
	"github.com/audit/audit/internal/read/hookscript"
	"github.com/audit/audit/internal/snapshot"
)

// candidate is a word that may be an object's name, or else a secret. Its namespace is as written.
type candidate struct {
	snapshot.Mention
	// only is the one kind that it can name, if any.
	only snapshot.GroupKind
}

// positional is the Via of an argument that follows no flag.
const positional = "argument"

var (
	// A flag with one dash is taken only in the style of Go's flag package: in "-pSECRET" the value is attached.
	flagName     = regexp.MustCompile(`^(--[a-zA-Z][a-zA-Z0-9._-]{0,80}|-[a-z]+([._-][a-z]+)+|-[a-z])$`)
	hostWithPort = regexp.MustCompile(`^[^:/]+:[0-9]+(/.*)?$`)
)

func isDNSName(text string) bool {
	return text != "" && len(text) <= validation.DNS1123SubdomainMaxLength && strings.Trim(text, ".-") == text &&
		strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789.-") == ""
}

// candidates lists those in a container's arguments and variables.
func candidates(c *corev1.Container, process hookscript.Process) []candidate {
	var all []candidate
	for _, command := range process.Commands {
		previous := ""
		for _, arg := range command.Args {
			name, value, joined := strings.Cut(arg, "=")
			switch {
			case joined && strings.HasPrefix(arg, "-"):
				all = append(all, flagCandidates(name, value)...)
			case strings.HasPrefix(previous, "-") && !strings.Contains(previous, "="):
				all = append(all, flagCandidates(previous, arg)...)
			case !joined:
				all = append(all, flagCandidates("", arg)...)
			}
			previous = arg
		}
	}
	for _, variable := range c.Env {
		if variable.ValueFrom == nil {
			all = append(all, valueCandidates(variable.Name, process.Variables[variable.Name])...)
		}
	}
	return slices.Clone(all)
}

func flagCandidates(flag, value string) []candidate {
	switch {
	case !flagName.MatchString(flag) && !hookscript.Sensitive(flag):
		return addressesOnly(valueCandidates(positional, value))
	case len(flag) == 2:
		// One letter does not say whether the value is a password.
		return addressesOnly(valueCandidates(flag, value))
	}
	return valueCandidates(flag, value)
}

func addressesOnly(all []candidate) []candidate {
	return lists.Filter(all, func(c candidate) bool { return c.Address })
}

// valueCandidates returns every name that a value may hold. The value may be a list.
func valueCandidates(via, value string) []candidate {
	const maxValueBytes = 4 << 10
	words := hookscript.Words(via)
	if value == "" || len(value) > maxValueBytes || len(words) == 0 || hookscript.Sensitive(via) {
		return nil
	}
	last := words[len(words)-1]
	// These often equal the name of a Service, without referring to it.
	if listed("user username db database dbname level format mode type", last) && !strings.Contains(value, ":") {
		return nil
	}
	var only snapshot.GroupKind
	if last == "secret" {
		only = snapshot.SecretKind
	}
	namesHost := isHostWord(last)

	var all []candidate
	add := func(namespace, name string, address bool) {
		if namespace == hookscript.OwnNamespace {
			namespace = ""
		}
		if isDNSName(name) && (namespace == "" || isDNSName(namespace)) {
			c := candidate{snapshot.Mention{Via: via, Namespace: namespace, Name: name, Address: address}, only}
			if address {
				c.only = snapshot.ServiceKind
			}
			all = append(all, c)
		}
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(",; \n\"'[]", r) }
	for _, item := range strings.FieldsFunc(phrase.RedactURLs(value), isSeparator) {
		// "member-0=http://...", or a setting within a list of options.
		if key, rest, keyed := strings.Cut(item, "="); keyed && !strings.Contains(key, "/") {
			mayBeAddress := strings.Contains(rest, ":") || strings.Contains(rest, ".svc") || key == "host"
			if item = rest; hookscript.Sensitive(key) || !mayBeAddress {
				continue
			}
		}
		// A Secret may be named after the host that it serves.
		namesSecret := slices.Contains(words, "secret") && !strings.Contains(item, ":")
		if host, isAddress := hostOf(item); (isAddress || namesHost) && !namesSecret {
			for _, service := range servicesOf(host) {
				add(service.namespace, service.name, true)
			}
		} else if namespace, name, qualified := strings.Cut(item, "/"); qualified && namespace != "" {
			add(namespace, name, false)
		} else {
			add("", item, false)
		}
	}
	return all
}

// isHostWord reports whether the last word of a flag or variable says that its value is a host.
func isHostWord(word string) bool {
	endings := []string{"host", "hostname", "addr", "addres", "address", "server", "endpoint", "url", "uri", "broker"}
	singular := strings.TrimSuffix(word, "s")
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(singular, ending) })
}

func hostOf(item string) (host string, isAddress bool) {
	_, rest, hasScheme := strings.Cut(item, "://")
	if !hasScheme {
		rest = item
	}
	host = strings.TrimLeft(rest, "/")
	if end := strings.IndexAny(host, ":/?"); end >= 0 {
		host = host[:end]
	}
	return host, hasScheme || host != item && hostWithPort.MatchString(item) || strings.Contains(host+".", ".svc.")
}

// servicesOf gives the Services that a host name can stand for: [POD.]NAME[.NAMESPACE[.svc[.DOMAIN]]].
func servicesOf(host string) []objectName {
	labels := strings.Split(host, ".")
	if at := slices.Index(labels, "svc"); at >= 2 {
		return []objectName{{labels[at-1], labels[at-2]}}
	}
	switch len(labels) {
	case 1:
		return []objectName{{"", host}}
	case 2:
		services := []objectName{{labels[1], labels[0]}}
		// A StatefulSet's Pod, before its Service.
		hasOrdinal := strings.HasSuffix(strings.TrimRight(labels[0], "0123456789"), "-")
		if hasOrdinal || strings.Contains(labels[0], hookscript.Computed) {
			services = append(services, objectName{"", labels[1]})
		}
		return services
	case 3:
		return []objectName{{labels[2], labels[1]}}
	}
	return nil
}

// appendMentions adds the candidates that name an object.
func (r *resolver) appendMentions(kept []snapshot.Mention, all []candidate, namespace string) []snapshot.Mention {
	for _, c := range all {
		m := c.Mention
		m.Namespace = cmp.Or(m.Namespace, namespace)
		exists := len(r.kinds[objectName{m.Namespace, m.Name}]) > 0 ||
			c.Namespace == "" && len(r.kinds[objectName{"", m.Name}]) > 0
		if c.only.Kind != "" {
			exists = r.exists(c.only.Named(m.Namespace, m.Name))
		}
		if exists && !slices.Contains(kept, m) {
			kept = append(kept, m)
		}
	}
	return kept
}
