package main

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weft/weft/internal/format/sampled"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/report"
)

// addCompletion tells the shell what each command's arguments and flags take.
func addCompletion(root *cobra.Command) {
	traces := withExtension("weft")
	arguments := map[string]cobra.CompletionFunc{
		"run": completeCommand, "record": completeCommand, "doctor": completeCommand, "check": completeCheck,
		"report": traces, "diff": traces, "scale": traces, "dump": traces, "export": traces, "cut": traces,
		"probes": cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	for _, command := range root.Commands() {
		command.ValidArgsFunction = arguments[command.Name()]
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			_ = command.RegisterFlagCompletionFunc(flag.Name, completeFlag(flag)) // it fails only for a second one
		})
	}
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it was just added
	completion.Short = "Print the script that completes weft's commands in a shell"
	// Without this, an unknown shell gets the help in place of a script, and the status 0.
	completion.RunE = func(*cobra.Command, []string) error { return errors.New("name a shell: bash, zsh, fish or powershell") }
	completion.Example = "  source <(weft completion bash)\n  weft completion fish > ~/.config/fish/completions/weft.fish"
}

// completeFlag goes by the flag's name, or else by what its usage calls the value.
func completeFlag(flag *pflag.Flag) cobra.CompletionFunc {
	switch value, _ := pflag.UnquoteUsage(flag); {
	case flag.Name == "only" || flag.Name == "exclude":
		return listOf(append(streams(true), sampled.Stream, sampled.SchedStream))
	case flag.Name == "stream":
		return listOf(streams(false))
	case flag.Name == "view":
		return listOf(append(report.Views(), "all"))
	case flag.Name == "format":
		return oneOf(slices.Concat(slices.Sorted(maps.Keys(fileFormats)), slices.Sorted(maps.Keys(folderFormats))))
	case flag.Name == "sample":
		return oneOf([]string{"off", flag.DefValue, "999"})
	case flag.Name == "html":
		return withExtension("html")
	case strings.Contains(value, "|"):
		return oneOf(strings.Split(value, "|"))
	case value == "DIR":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case value == "FILE" || value == "OUT":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	default:
		return cobra.NoFileCompletions
	}
}

func streams(withGroups bool) (names []string) {
	for _, groups := range adapter.AllGroups() {
		names = append(names, groups.Stream)
		if !withGroups {
			continue
		}
		for _, group := range groups.Names() {
			names = append(names, groups.Stream+"."+group)
		}
	}
	slices.Sort(names)
	return names
}

func oneOf(choices []string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

func withExtension(extensions ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt)
}

// listOf completes the last entry of a list with commas.
func listOf(choices []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, word string) (lists []string, _ cobra.ShellCompDirective) {
		given := word[:strings.LastIndex(word, ",")+1]
		for _, choice := range choices {
			if !slices.Contains(strings.Split(given, ","), choice) {
				lists = append(lists, given+choice)
			}
		}
		return lists, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeCommand offers the programs on PATH, and leaves paths and the program's own arguments to the shell.
func completeCommand(_ *cobra.Command, args []string, word string) (programs []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 || word == "" || strings.Contains(word, "/") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir) // a folder that is not there has no programs
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), word) {
				if _, err := exec.LookPath(filepath.Join(dir, entry.Name())); err == nil {
					programs = append(programs, entry.Name())
				}
			}
		}
	}
	slices.Sort(programs)
	return slices.Compact(programs), cobra.ShellCompDirectiveDefault
}

func completeCheck(command *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
	switch {
	case len(args) == 0:
		return withExtension("yaml", "yml")(command, args, word)
	case slices.Contains(os.Args, "--"): // ArgsLenAtDash cannot tell, since cobra adds a dash of its own when it completes
		return completeCommand(command, args[1:], word)
	default:
		return withExtension("weft")(command, args, word)
	}
}
