package script

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	firstColumn = regexp.MustCompile(`^\s*(NR\s*(>|!=)\s*1)?\s*\{\s*print\s+\$[12](\s*,\s*\$2)?\s*;?\s*\}\s*$`)
	httpDelete  = regexp.MustCompile(`(?i)(-X|--request|--method)[ =]?DELETE\b`)
)

func isShell(name string) bool {
	return slices.Contains([]string{"sh", "bash", "ash", "dash", "ksh", "zsh"}, name)
}

func isKubectl(name string) bool { return name == "kubectl" || name == "oc" }

func (sh *shell) noteWritten(word string) { sh.written[path.Base(word)] = true }

// call follows one command.
func (sh *shell) call(argv []string, input string) string {
	if len(argv) == 0 || !sh.descend() {
		return ""
	}
	defer sh.ascend()
	name, args := path.Base(argv[0]), argv[1:]
	if body := sh.functions[argv[0]]; body != nil {
		outer, functions := sh.parameters, sh.functions
		sh.parameters = args
		// Within itself, a function's name stands for the program that it wraps.
		delete(functions, argv[0])
		output := sh.statement(body, input)
		sh.parameters, functions[argv[0]] = outer, body
		return output
	}
	if output, isBuiltIn := sh.builtIn(name, args, input); isBuiltIn {
		return output
	}
	if w, wraps := wrapperNamed(name); wraps {
		return sh.unwrap(w, args, input)
	}
	if isShell(name) {
		sh.firstShell = cmp.Or(sh.firstShell, name)
		return sh.childShell(args, input)
	}
	if name == "xargs" {
		return sh.xargs(args, input)
	}
	sh.record(name, args)
	if f, mounted := sh.open(argv[0]); mounted && strings.Contains(argv[0], "/") {
		return sh.executable(f.content, args, input)
	}
	return sh.external(name, args, input)
}

func (sh *shell) record(name string, args []string) {
	if !isKubectl(name) && name != "helm" && (!sh.written[name] || !programName.MatchString(name)) {
		sh.unread(unreadProgram)
		name = ""
	}
	sh.program(name)
	sh.commands = append(sh.commands, Command{name, args})
	sh.lastProgram = cmp.Or(name, sh.lastProgram)
}

func (sh *shell) builtIn(name string, args []string, input string) (output string, isBuiltIn bool) {
	switch name {
	case "echo":
		for len(args) > 0 && slices.Contains([]string{"-n", "-e", "-en", "-ne"}, args[0]) {
			args = args[1:]
		}
		return strings.ReplaceAll(strings.Join(args, " "), `\n`, "\n") + "\n", true
	case "printf":
		if len(args) > 0 && (args[0] == `%s\n` || args[0] == "%s") {
			return strings.Join(args[1:], "\n") + "\n", true
		}
		return Computed, true
	case "cd":
		sh.directory = sh.absolute(strings.Join(operands(args), ""))
	case "read":
		sh.read(operands(args), input)
	case "mapfile", "readarray":
		for _, variable := range operands(args) {
			sh.assign(variable, input)
		}
	case "shift":
		sh.parameters = sh.parameters[min(1, len(sh.parameters)):]
	case "set":
		if len(args) > 0 && args[0] == "--" {
			sh.parameters = args[1:]
		}
	case "unset":
		for _, variable := range args {
			sh.variables[variable] = ""
		}
	case "eval":
		return sh.evaluate(strings.Join(args, " "), input), true
	case "trap":
		if len(args) > 1 && args[0] != "-" {
			sh.evaluate(args[0], "")
		}
	case "source", ".":
		if len(args) > 0 {
			return sh.interpretFile(args[0], input), true
		}
	case "[", "test":
		if slices.ContainsFunc(args, func(arg string) bool { return arg == "=" || arg == "==" || arg == "!=" }) && !slices.Contains(args, "") {
			sh.narrow(strings.Join(args, " "))
		}
	case "pwd", "type":
		return Computed, true
	case ":", "true", "false", "exit", "return", "break", "continue", "wait", "umask", "ulimit", "shopt", "alias", "hash", "getopts", "kill":
	default:
		return "", false
	}
	return "", true
}

func (sh *shell) read(variables []string, input string) {
	line, _, _ := strings.Cut(input, "\n")
	words := strings.Fields(line)
	for i, variable := range variables {
		switch {
		case sh.listingIn(line) != nil:
			sh.variables[variable] = strings.TrimSpace(line)
		case i >= len(words):
			sh.variables[variable] = Computed
		case i == len(variables)-1:
			sh.assign(variable, strings.Join(words[i:], " "))
		default:
			sh.assign(variable, words[i])
		}
	}
}

// evaluate follows a script that was itself a value. Its words may have come from variables, so only those that were
// also written out can be given as programs.
func (sh *shell) evaluate(text, input string) string {
	written := sh.written
	sh.written = map[string]bool{}
	programs, commands, last := len(sh.script.Programs), len(sh.commands), sh.lastProgram
	output := sh.interpret(text, input)
	sh.written = written
	supplied := func(name string) bool { return !isKubectl(name) && name != "helm" && !written[name] }
	if added := sh.script.Programs[programs:]; slices.ContainsFunc(added, supplied) {
		sh.script.Programs = sh.script.Programs[:programs+len(slices.DeleteFunc(added, supplied))]
		sh.unread(unreadProgram)
	}
	if len(sh.commands) > commands && supplied(sh.lastProgram) {
		sh.lastProgram, sh.replacedBy = last, ""
	}
	return output
}

func (sh *shell) interpretFile(name, input string) string {
	f, found := sh.open(name)
	if !found || f.content == Computed {
		sh.unread(unreadScript)
		return Computed
	}
	return sh.interpret(f.content, input)
}

func (sh *shell) childShell(args []string, input string) string {
	inline, fromInput := false, false
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		option := args[0]
		args = args[1:]
		if !strings.HasPrefix(option, "--") {
			inline, fromInput = inline || strings.Contains(option, "c"), fromInput || strings.Contains(option, "s")
			if strings.ContainsAny(option, "oO") && len(args) > 0 {
				args = args[1:]
			}
		}
	}
	return sh.apart(func() string {
		switch {
		case len(args) == 0 || fromInput:
			sh.parameters = args
			return sh.scriptText(input, "")
		case inline:
			sh.parameters = args[min(2, len(args)):]
			return sh.scriptText(args[0], input)
		}
		sh.parameters = args[1:]
		if _, found := sh.open(args[0]); !found {
			sh.record(path.Base(args[0]), args[1:])
		}
		return sh.interpretFile(args[0], input)
	})
}

// scriptText follows a script that was an argument or a shell's input. Unless a variable's value is its beginning, it
// counts as written out.
func (sh *shell) scriptText(text, input string) string {
	for _, value := range sh.variables {
		if value != "" && strings.HasPrefix(strings.TrimSpace(text), strings.TrimSpace(value)) {
			return sh.evaluate(text, input)
		}
	}
	return sh.interpret(text, input)
}

func (sh *shell) executable(content string, args []string, input string) string {
	line, _, _ := strings.Cut(content, "\n")
	if interpreter, named := strings.CutPrefix(line, "#!"); named &&
		!slices.ContainsFunc(strings.Fields(interpreter), func(word string) bool { return isShell(path.Base(word)) }) {
		sh.unread(unreadLanguage)
		return Computed
	}
	return sh.apart(func() string {
		sh.parameters = args
		return sh.interpret(content, input)
	})
}

// external gives what is known of a program's output.
func (sh *shell) external(name string, args []string, input string) string {
	switch {
	case isKubectl(name):
		return sh.kubectl(args, input)
	case name == "helm":
		if slices.ContainsFunc(args, func(arg string) bool { return slices.Contains([]string{"uninstall", "delete", "del", "un"}, arg) }) {
			sh.unread(unreadHelm)
		}
	case name == "cat":
		return sh.cat(operands(args), input)
	case name == "envsubst":
		return sh.substituteEnvironment(input)
	case name == "tee", (name == "sort" || name == "uniq") && len(operands(args)) == 0:
		return input
	case name == "curl", name == "wget":
		if httpDelete.MatchString(strings.Join(args, " ")) {
			sh.unread(unreadRequest)
		}
	case strings.HasSuffix(name, ".sh"):
		sh.unread(unreadScript)
	case strings.HasPrefix(name, "python"), slices.Contains([]string{"node", "perl", "ruby", "pwsh"}, name):
		sh.unread(unreadLanguage)
	case sh.listingIn(input) != nil && keepsRows(name, args):
		return input
	case name == "grep" && slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") && strings.Contains(arg, "q") }):
		sh.narrow(input)
	}
	return Computed
}

func (sh *shell) cat(names []string, input string) string {
	if len(names) == 0 {
		return input
	}
	var output strings.Builder
	for _, name := range names {
		output.WriteString(sh.content(name))
	}
	return output.String()
}

// keepsRows reports whether a filter passes on every object of a listing.
func keepsRows(name string, args []string) bool {
	joined := strings.Join(args, " ")
	switch name {
	case "cut", "tr":
		return true
	case "awk":
		return len(args) > 0 && firstColumn.MatchString(args[len(args)-1])
	case "tail":
		return strings.HasSuffix(joined, "+2")
	case "grep":
		return joined == "-v NAME"
	case "sed":
		return joined == "1d"
	case "jq":
		return strings.HasSuffix(joined, ".items[].metadata.name")
	}
	return false
}

func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}
