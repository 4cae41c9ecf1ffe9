package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/weft/weft/recording"
)

// standardOutput is its name in -o.
const standardOutput = "-"

// checkOutput refuses an -o that would destroy one of the inputs, or any other trace.
func checkOutput(output string, inputs []string) error {
	info, err := os.Stat(output)
	if output == standardOutput {
		info, err = os.Stdout.Stat()
	}
	if exists := err == nil; !exists || info.IsDir() {
		return nil
	}
	for _, path := range inputs {
		input, err := os.Stat(path)
		if err == nil && os.SameFile(info, input) {
			return fmt.Errorf("-o names %s, which is to be read", path)
		}
	}
	if output != standardOutput && info.Mode().IsRegular() && recording.IsTrace(output) {
		return fmt.Errorf("-o takes the file to write, but %s is a trace", output)
	}
	return nil
}

// writeOutput gives write the file that -o names. A regular file appears, or is
// replaced, only if write succeeds.
func writeOutput(output string, write func(io.Writer) error) error {
	if output == standardOutput {
		return write(os.Stdout)
	}
	if info, err := os.Stat(output); err == nil && !info.Mode().IsRegular() { // a pipe or a device cannot be replaced
		file, err := os.OpenFile(output, os.O_WRONLY, 0)
		if err != nil {
			return cannotWrite(output, err)
		}
		return cmp.Or(write(file), file.Close())
	}
	target, _ := filepath.EvalSymlinks(output) // it is empty for a file that is not there yet
	target = cmp.Or(target, output)
	file, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return cannotWrite(output, err)
	}
	defer cleanUpAtLast(func() { _ = file.Cleanup() })() // at worst a hidden file stays
	if err := write(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// cannotWrite takes an error of package os, and leaves out the path in that, which may be a temporary one.
func cannotWrite(output string, err error) error {
	return fmt.Errorf("cannot write %s: %w", output, cmp.Or(errors.Unwrap(err), err))
}

// cleanUpAtLast calls cleanUp if the user interrupts, or else when the result is called.
func cleanUpAtLast(cleanUp func()) func() {
	interrupted := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(interrupted, s)
		}
	}
	go func() {
		if received, ok := (<-interrupted).(syscall.Signal); ok {
			cleanUp()
			os.Exit(128 + int(received))
		}
	}()
	return func() {
		signal.Stop(interrupted)
		close(interrupted)
		cleanUp()
	}
}
