package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/doctor"
	"github.com/weft/weft/internal/source/adapter"
)

func doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor [flags] [COMMAND]",
		Short: "Say what can be traced here, and how to fix what cannot",
		Long: `Test this machine, by building the probes and recording small programs. With a COMMAND, also say
which runtimes that program uses. The program is loaded but not run, so name the program itself,
and not a script or mpirun. Like ldd, this is not safe for a file that you do not trust.

Each line starts with ok, note (something is absent or second best), FAIL or UNKNOWN.
Exit status: 0 if COMMAND, or without one this machine, can be traced; 1 if it cannot;
and 2 if only a run can tell, or COMMAND was not found. The status is about events:
a program that can give none, such as a static one, can still be sampled.`,
		Example: "  weft doctor\n  weft doctor ./app",
		RunE: func(command *cobra.Command, args []string) error {
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			result, err := doctor.Examine(ctx, args, givenOptions(command.Flags()))
			if err != nil {
				return failed(err)
			}
			if err := result.WriteText(os.Stdout); err != nil {
				return failed(err)
			}
			return &exit{status: int(result.Verdict())}
		},
	}
	command.Flags().SetInterspersed(false) // what follows the command is its own
	for _, option := range adapter.AllOptions() {
		if option.DoctorUsage != "" {
			addOption(command.Flags(), option, option.DoctorUsage)
		}
	}
	return command
}
