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
	switch {
	case !info.Mode().IsRegular():
	case output == standardOutput && recording.IsTrace(os.Stdout.Name()): // as after >>
		return errors.New("standard output is a trace, which this would damage")
	case output != standardOutput && recording.IsTrace(output):
		return fmt.Errorf("-o takes the file to write, but %s is a trace", output)
	}
	return nil
}

// writeOutput gives write the file that -o names.
func writeOutput(output string, write func(io.Writer) error) error {
	if output == standardOutput {
		return write(os.Stdout)
	}
	return writeWhole(output, write)
}

// writeWhole gives write a file. A regular one appears, or is replaced, only if write succeeds.
func writeWhole(output string, write func(io.Writer) error) error {
	if info, err := os.Stat(output); err == nil && !info.Mode().IsRegular() { // a pipe or a device cannot be replaced
		file, err := os.OpenFile(output, os.O_WRONLY, 0)
		if err != nil {
			return cannotWrite(output, err)
		}
		return cmp.Or(write(file), cannotWrite(output, file.Close()))
	}
	target, err := followLinks(output)
	if err != nil {
		return cannotWrite(output, err)
	}
	file, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return cannotWrite(output, err)
	}
	defer cleanUpAtLast(func() { _ = file.Cleanup() })() // at worst a hidden file stays
	if err := write(file); err != nil {
		return err
	}
	return cannotWrite(output, file.CloseAtomicallyReplace())
}

// followLinks returns the file that a path leads to, which need not be there yet.
func followLinks(path string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(cmp.Or(folder, "."))
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, name)
		target, err := os.Readlink(path)
		if isLink := err == nil; !isLink {
			return path, nil
		}
		path = target
		if !filepath.IsAbs(target) { // not Join, which would undo a .. after a link
			path = folder + string(filepath.Separator) + target
		}
	}
	return "", syscall.ELOOP
}

// cannotWrite leaves out the path in an error of package os, which may be a temporary one. It keeps nil.
func cannotWrite(output string, err error) error {
	if err == nil {
		return nil
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("cannot write %s: %w", output, err)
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
