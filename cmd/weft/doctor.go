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
		Short: "Say what can be traced here, and how to mend what cannot",
		Long: "Try out this machine, by building the probes and recording small programs. With a command,\n" +
			"also say what that program uses, without running it. The exit status is 0 if the program,\n" +
			"or else the machine, can be traced, 1 if something stands in the way, and 2 if only a run can tell.",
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
