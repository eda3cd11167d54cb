package cmd

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) versionCommand() *cobra.Command {
	var short bool
	command := &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Long:  "Prints the program's version, and the Go version and platform of its build.",
		Example: `  # The version alone, for a script
  audit version --short`,
		Args:              atMost(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		Run: func(*cobra.Command, []string) {
			if short {
				a.stdout.print(a.version() + "\n")
			} else {
				a.stdout.print(a.versionLine())
			}
		},
	}
	command.Flags().BoolVar(&short, "short", false, "print only the version")
	return command
}

func (a *app) versionLine() string {
	return fmt.Sprintf("%s %s (%s, %s/%s)\n", programName, a.version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// version is the release build's, or else the tag or commit that the go command stamped in.
func (a *app) version() string {
	if a.process.Version != "" {
		return "v" + strings.TrimPrefix(a.process.Version, "v")
	}
	if build, found := debug.ReadBuildInfo(); found && strings.HasPrefix(build.Main.Version, "v") {
		return build.Main.Version
	}
	return "devel"
}
