// Command weft records programs and reads their traces.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/capture"
	"github.com/weft/weft/internal/doctor"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/trace/safetext"
)

// Exit statuses of weft's own. Those of recording are the ones that env and
// timeout use, which programs rarely do.
const (
	statusFailed         = 2
	statusCannotRecord   = 125
	statusCannotExecute  = 126
	statusCommandMissing = 127
)

// exit is an error that sets the exit status. Its cause may be nil.
type exit struct {
	status int
	cause  error

	// interrupted has weft die of SIGINT instead. A shell goes on with its script after
	// Ctrl-C unless the command did that.
	interrupted bool
}

func (e *exit) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.cause) }

// say prints one of weft's own messages. They may quote the traced program, so
// control characters are escaped.
func say(message string) {
	fmt.Fprintln(os.Stderr, "weft:", safetext.Escape(message))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "weft",
		Short: "Trace programs, and say where their time goes",
		Long: "weft traces " + adapter.Enumerate(adapter.Runtimes(), "and") + " programs without a rebuild, and instrumented Go, C and C++.\n" +
			"It says where their time and memory went, and what to fix first.",
		Example: "  weft doctor ./app              # can it be traced?\n" +
			"  weft run -- ./app input.txt    # record it in app.weft, and print the report\n" +
			"  weft report --html app.html app.weft",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("weft {{.Version}}\n")
	root.Flags().Bool("version", false, "print the version of weft, and of its file format") // cobra's own would take -v
	probes := probesCommand()
	probes.Example = "  weft probes ~/weft-probes\n  CC=clang weft probes build/weft"
	root.AddCommand(runCommand(), recordCommand(), checkCommand(), probes, doctorCommand())
	root.AddCommand(reportCommand(), diffCommand(), scaleCommand(), dumpCommand(), exportCommand(), cutCommand())
	addCompletion(root)
	return root
}

func main() {
	capture.Main()
	if os.Args[0] == doctor.TrialName {
		doctor.Trial()
		return
	}
	command, err := rootCommand().ExecuteC()
	if err == nil {
		return
	}
	failure, ok := errors.AsType[*exit](err)
	if !ok {
		usage := strings.Join(strings.Fields(err.Error()), " ")
		failure = &exit{status: statusFailed, cause: fmt.Errorf("%s; see `%s --help`", usage, command.CommandPath())}
	}
	if failure.cause != nil {
		say(failure.cause.Error())
	}
	if failure.interrupted {
		dieOfInterrupt()
	}
	os.Exit(failure.status)
}

// failed tells a failure from the mistakes of usage that cobra reports.
func failed(err error) error {
	if err == nil {
		return nil
	}
	return &exit{status: statusFailed, cause: err}
}

// needs is the check of a command that takes one argument or more.
func needs(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name " + what)
		}
		return nil
	}
}
