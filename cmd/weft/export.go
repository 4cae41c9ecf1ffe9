package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/subscriber"
)

var fileFormats = map[string]func(io.Writer, subscriber.Selection) *export.Export{
	"perfetto": export.NewPerfetto, "chrome": export.NewChrome, "pprof": export.NewPprof,
	"otlp": export.NewOTLP, "otlp-json": export.NewOTLPJSON,
}

var folderFormats = map[string]func(string, subscriber.Selection) (*export.Export, error){
	"parquet": export.NewParquet, "otf2": export.NewOTF2,
}

const formatNames = "perfetto, chrome, pprof, parquet, otf2, otlp or otlp-json"

type exportFlags struct {
	selectionFlags
	format, output string
}

func exportCommand() *cobra.Command {
	var flags exportFlags
	command := &cobra.Command{
		Use:   "export --format FORMAT -o OUT [flags] FILE...",
		Short: "Write a trace in another tool's format",
		Long: `Write a trace in another tool's format. Each FILE is a trace, or a folder of traces.

Formats:
  perfetto, chrome   a timeline, for ui.perfetto.dev
  pprof              a profile, for go tool pprof
  parquet            a folder of tables, for DuckDB or Spark
  otf2               an archive in a folder, for tools such as Vampir and Scalasca
  otlp, otlp-json    spans, for OpenTelemetry`,
		Example: "  weft export --format perfetto -o app.pftrace app.weft\n" +
			"  weft export --format chrome -o step.json --from 2s --to 2.1s --rank 0-3 traces/\n" +
			"  weft export --format parquet -o tables traces/\n" +
			"  weft export --format otf2 -o archive traces/",
		Args:    needs("a trace file"),
		PreRunE: func(command *cobra.Command, _ []string) error { return flags.check(command) },
		RunE:    func(_ *cobra.Command, paths []string) error { return failed(flags.export(paths)) },
	}
	command.Flags().StringVar(&flags.format, "format", "", "the `FORMAT`: "+formatNames)
	command.Flags().StringVarP(&flags.output, "output", "o", "", "write to `OUT`: a file, or - for standard output, or for parquet and otf2 a folder")
	flags.addForExportTo(command)
	return command
}

func (f *exportFlags) isFolder() bool { return folderFormats[f.format] != nil }

func (f *exportFlags) check(command *cobra.Command) error {
	if fileFormats[f.format] == nil && !f.isFolder() {
		return fmt.Errorf("--format takes %s, not %q", formatNames, f.format)
	}
	if f.output == "" || f.output == standardOutput && f.isFolder() {
		return errors.New("name the output with -o: a file, or for parquet and otf2 a folder")
	}
	return f.selectionFlags.check(command)
}

func (f *exportFlags) export(paths []string) error {
	f.output = job.Find(os.Getenv).Fill(f.output)
	if err := checkOutput(f.output, paths); err != nil {
		return err
	}
	write := f.writeFile
	if f.isFolder() {
		write = f.writeFolder
	}
	notes, err := write(paths)
	if err != nil {
		return err
	}
	for _, note := range notes { // only now: a standard error that nobody reads ends weft
		say(note)
	}
	return nil
}

func (f *exportFlags) writeFile(paths []string) (notes []string, err error) {
	err = writeOutput(f.output, func(out io.Writer) (err error) {
		notes, err = f.write(fileFormats[f.format](out, f.Selection), paths)
		return err
	})
	return notes, err
}

func (f *exportFlags) writeFolder(paths []string) (notes []string, err error) {
	e, err := folderFormats[f.format](f.output, f.Selection)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("cannot export into %s: %w", f.output, err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make the folder %s: %w", f.output, err)
	}
	defer cleanUpAtLast(e.Abandon)()
	return f.write(e, paths)
}

func (f *exportFlags) write(e *export.Export, paths []string) (notes []string, err error) {
	options, done := f.replayOptions()
	summary, err := e.Replay(options, paths...)
	done()
	if err := cmp.Or(err, f.checkAgainst(summary.Wall)); err != nil {
		return nil, err
	}
	if len(summary.Only) > 0 {
		summary.Notes = append(summary.Notes, "recorded only "+strings.Join(summary.Only, ", "))
	}
	if len(summary.Exclude) > 0 {
		summary.Notes = append(summary.Notes, "recorded without "+strings.Join(summary.Exclude, ", "))
	}
	notes, err = e.Finish(summary)
	if err != nil {
		return nil, cannotWrite(f.output, err)
	}
	if summary.Lost > 0 {
		notes = append(notes, fmt.Sprintf("the trace lost %d events; the export marks where", summary.Lost))
	}
	return append(summary.Notes, notes...), nil
}
