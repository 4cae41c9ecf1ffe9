package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/format/tracefile"
	replaying "github.com/weft/weft/internal/replay"
)

type cutFlags struct {
	window selectionFlags // only its times are used
	output string
}

func cutCommand() *cobra.Command {
	var f cutFlags
	command := &cobra.Command{
		Use:   "cut --from TIME --to TIME -o OUT FILE",
		Short: "Copy a time window of a trace into a new trace",
		Long: `Copy a time window of one trace file into a new trace, without decoding it.
Either --from or --to may be left out. Whole generations are copied, so the copy may have up to about
a second more at each end, or 10 s where call stacks are most of the trace. Its times count from its
own start. A device's events arrive late, so give --to a later time to keep the last of them.
An existing OUT is replaced only once the copy is complete, and never if it is a trace.`,
		Example: "  weft cut --from 90s --to 95s -o slow.weft app.weft\n" +
			"  weft cut --to 10s -o start.weft app.weft",
		Args:    needsOneTrace,
		PreRunE: func(command *cobra.Command, _ []string) error { return f.check(command) },
		RunE:    func(_ *cobra.Command, paths []string) error { return failed(f.cut(paths[0])) },
	}
	flags := command.Flags()
	flags.Var((*moment)(&f.window.From), "from", "start at this `TIME` in the trace, such as 1.5s or 200ms")
	flags.Var((*moment)(&f.window.To), "to", "end at this `TIME`")
	flags.StringVarP(&f.output, "output", "o", "", "write to `OUT`: a file, or - for standard output")
	return command
}

func needsOneTrace(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("name one trace file")
	}
	return nil
}

func (f *cutFlags) check(command *cobra.Command) error {
	if f.output == "" {
		return errors.New("name the output with -o")
	}
	return f.window.check(command)
}

func (f *cutFlags) cut(path string) error {
	f.output = job.Find(os.Getenv).Fill(f.output)
	if err := checkOutput(f.output, []string{path}); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return replaying.Unreadable(path, err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; cut its traces one at a time", path)
	}
	tracefile.AwaitKilledJob(file, time.Now().Add(tracefile.Patience))
	reader, err := tracefile.NewReader(file)
	if err != nil {
		return replaying.Unreadable(path, err)
	}

	var piece tracefile.Piece
	err = writeOutput(f.output, func(out io.Writer) (err error) {
		piece, err = reader.Cut(out, f.window.From, f.window.To)
		return f.explain(path, reader, err)
	})
	if err != nil {
		return err
	}
	if damage := reader.Damage(); damage != "" {
		say(path + ": " + damage)
	}
	say(fmt.Sprintf("the cut holds %v to %v of %s, and its times count from the first of those", piece.From, piece.To, path))
	return nil
}

// explain puts an error of cutting in the user's words.
func (f *cutFlags) explain(path string, reader *tracefile.Reader, err error) error {
	if outside, ok := errors.AsType[*tracefile.OutsideError](err); ok {
		tooLate := f.window.checkAgainst(outside.Length)
		if damage := reader.Damage(); damage != "" {
			return fmt.Errorf("%w; %s", tooLate, damage)
		}
		return tooLate
	}
	if writing, ok := errors.AsType[*tracefile.WriteError](err); ok {
		return cannotWrite(f.output, writing.Unwrap())
	}
	if err != nil {
		return replaying.Unreadable(path, err)
	}
	return nil
}
