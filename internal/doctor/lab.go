package doctor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/weft/weft/internal/capture/linkage"
	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/xpti"
)

// lab is an [adapter.Lab].
type lab struct {
	ctx    context.Context
	dir    string
	launch *adapter.Launch

	// loader is this system's. The one that a program names could be any code at all.
	loader string

	recordsGo, recordsNative, samples bool // as the machine's exam found
}

func firstLine(text []byte) string {
	line, _, _ := strings.Cut(strings.TrimSpace(string(text)), "\n")
	return line
}

// missingVersion stops a program from starting, though a loader that only lists exits with 0.
var missingVersion = regexp.MustCompile(`.*: version .* not found \(required by .*`)

// run runs cmd, and returns its output. An error holds the first line of its complaint.
func run(cmd *exec.Cmd, how func(*exec.Cmd) error) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := how(cmd)
	if cmd.ProcessState != nil && !cmd.ProcessState.Success() {
		err = errors.New(cmp.Or(firstLine(stderr.Bytes()), cmd.ProcessState.String()))
	} else if complaint := missingVersion.Find(stderr.Bytes()); complaint != nil {
		err = errors.New(string(complaint))
	}
	return stdout.Bytes(), err
}

// list returns the libraries that the loader maps for a program.
func (l *lab) list(program string, env ...string) (libraries []string, err error) {
	output, err := run(linkage.ListCommand(l.ctx, l.loader, program, slices.Concat(l.launch.Env, env)), (*exec.Cmd).Run)
	return linkage.Listed(output), err
}

func (l *lab) Locate(library string) string {
	libraries, _ := l.list("/bin/sh", "LD_PRELOAD="+library) // one that cannot load is not found
	return adapter.First(libraries, func(path string) bool { return filepath.Base(path) == library })
}

func (l *lab) trace() string { return filepath.Join(l.dir, "trial.weft") }

// recorded returns a way to run a command under a recording, whose messages it adds to notes.
func (l *lab) recorded(notes *[]string) func(*exec.Cmd) error {
	return func(cmd *exec.Cmd) error {
		command, err := recording.Start(cmd, recording.Options{
			Output: strings.ReplaceAll(l.trace(), "%", "%%"), AdapterFlags: l.launch.Options,
			Log: func(text string) { *notes = append(*notes, text) },
		})
		if err != nil {
			return err
		}
		return cmp.Or(command.Wait(l.ctx), os.Rename(command.Path(), l.trace())) // under a launcher, the name has the rank
	}
}

func (l *lab) Trial(source string, flags ...string) error {
	compiler, program := probe.Compiler(), filepath.Join(l.dir, "trial")
	build := exec.CommandContext(l.ctx, compiler[0], slices.Concat(compiler[1:], []string{"-x", "c", "-", "-o", program}, flags)...)
	build.Stdin = strings.NewReader(source)
	if _, err := run(build, (*exec.Cmd).Run); err != nil {
		return fmt.Errorf("%w, since %s could not build a program for it: %w", adapter.ErrNotTried, compiler[0], err)
	}
	err := l.try(exec.CommandContext(l.ctx, program))
	if errors.Is(err, syscall.ENOEXEC) {
		return fmt.Errorf("%w, since %s builds programs for another machine; set CC", adapter.ErrNotTried, compiler[0])
	}
	if _, cannotStart := errors.AsType[*recording.StartError](err); cannotStart {
		return fmt.Errorf("%w, since no program can run from %s; set TMPDIR to another folder", adapter.ErrNotTried, os.TempDir())
	}
	return err
}

// try records a program that raises events, and reads them back.
func (l *lab) try(cmd *exec.Cmd) error {
	var notes []string
	if _, err := run(cmd, l.recorded(&notes)); err != nil {
		return fmt.Errorf("a trial program could not be recorded: %w", err)
	}
	summary, err := recording.Replay(xpti.New(), l.trace())
	if err == nil && summary.Notifications == 0 {
		err = errors.New("a trial program left an empty trace: " + strings.Join(notes, "; "))
	}
	return err
}
