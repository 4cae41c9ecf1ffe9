package recording

// Invariants of a Command:
//
//  1. From Start until served is closed, one goroutine owns the recorder. Others
//     reach it only through the server's Stop, Attached, Admitted and Sightings.
//  2. Nothing is written to the output, nor is it emptied, until the program has
//     started.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/adapter"
	"github.com/weft/weft/internal/godecode"
	"github.com/weft/weft/internal/probe"
	"github.com/weft/weft/internal/recorder"
	"github.com/weft/weft/internal/ring"
)

// Command is a program that is being recorded, with its descendants.
type Command struct {
	cmd      *exec.Cmd
	launch   adapter.Launch
	output   *output
	server   *recorder.Server
	recorder *recorder.Recorder
	served   chan struct{}
	emptyErr error

	messages chan string // has room for all that there can be
	logged   chan struct{}
	noted    bool // the user has been told why something is not traced
}

func startError(cmd *exec.Cmd, err error) error {
	if notFound, ok := errors.AsType[*exec.Error](err); ok {
		err = notFound.Err
	}
	return &StartError{Program: cmd.Args[0], Err: cause(err)}
}

// Start starts cmd, with additions to its environment and to any list of Kokkos tools in its
// arguments, and records it. Call [Command.Wait] in place of cmd.Wait. It needs Linux.
func Start(cmd *exec.Cmd, options Options) (*Command, error) { return start(cmd, options, nil) }

// start also writes the trace to follower, as it grows, unless that is nil.
func start(cmd *exec.Cmd, options Options, follower io.Writer) (*Command, error) {
	if cmd.Err != nil {
		return nil, startError(cmd, cmd.Err)
	}
	c := &Command{cmd: cmd, served: make(chan struct{})}
	var notes []string
	c.launch = adapter.Launch{
		Program: cmd.Path, Args: slices.Clone(cmd.Args[min(1, len(cmd.Args)):]), Env: cmd.Environ(), NoSwap: options.NoSwap, Libomp: options.Libomp,
		Only: options.Only, Exclude: options.Exclude, KokkosFence: string(options.KokkosFence), URCalls: options.URCalls,
		Note: func(text string) { notes = append(notes, text) },
	}
	settings, err := options.settings()
	if err != nil {
		return nil, err
	}
	if err := c.prepare(); err != nil {
		return nil, err
	}
	if c.server, err = recorder.Listen(settings); err != nil {
		return nil, err
	}
	if c.output, err = openOutput(options.Output, cmd.Path, options.Last > 0); err != nil {
		c.server.Close()
		return nil, err
	}
	c.launch.Setenv(ring.OnlyVariable, strings.Join(options.Only, ","))
	c.launch.Setenv(ring.ExcludeVariable, strings.Join(options.Exclude, ","))
	c.launch.Env = append(c.launch.Env, c.server.Variable())
	cmd.Env, cmd.Args = c.launch.Env, slices.Concat(cmd.Args[:min(1, len(cmd.Args))], c.launch.Args)
	origin := settings.Clock.Sample()
	if err := cmd.Start(); err != nil {
		c.server.Close()
		c.output.abandon()
		return nil, startError(cmd, err)
	}

	c.emptyErr = c.output.empty()
	c.messages, c.logged = make(chan string, 2*recorder.MaxNotes), make(chan struct{})
	c.recorder = options.newRecorder(c.output.File, settings.Clock, origin, c.log)
	if follower != nil {
		c.recorder.Follow(follower)
	}
	go func() {
		defer close(c.logged)
		for text := range c.messages {
			if options.Log != nil {
				options.Log(text)
			}
		}
	}()
	for _, text := range notes {
		c.note(text)
	}
	go func() {
		defer close(c.served)
		c.server.Serve(c.recorder, func(text string) {
			c.noted = true
			c.log(text)
		})
	}()
	return c, nil
}

func (c *Command) prepare() (err error) {
	if c.launch.Probes, err = probe.Cached(nativeParts()); err != nil {
		if !godecode.IsGoProgram(c.launch.Program) {
			return err
		}
		c.launch.Note("only Go code is traced: " + err.Error())
		return nil
	}
	for _, a := range adapter.All {
		if a.Prepare != nil {
			if err := a.Prepare(&c.launch); err != nil {
				return err
			}
		}
	}
	return nil
}

// log does not wait for the user's function, which may be writing to a full pipe.
func (c *Command) log(text string) { c.messages <- text }

// note may be called only while the server is not serving.
func (c *Command) note(text string) {
	c.recorder.Note(text)
	c.log(text)
}

// Path returns the name of the trace file.
func (c *Command) Path() string { return c.output.Name() }

// Wait waits for the program and for its traced descendants, and finishes the
// trace. Once ctx is done, descendants get only a moment to end; the program
// itself is always waited for. How it ended is in the ProcessState of its Cmd
// and in the trace, and is no error here.
func (c *Command) Wait(ctx context.Context) error {
	waitErr := c.cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](waitErr); exited {
		waitErr = nil
	}
	untraced := c.awaitDescendants(ctx)
	c.server.Stop()
	<-c.served
	if n := c.server.Attached(); n > 0 {
		c.note(fmt.Sprintf("recording ended while traced processes were still running (%d), so their later events are missing", n))
	} else if untraced && c.hasDescendants() {
		c.note("recording ended while descendants were still running; have the command wait for them to trace what they start later")
	}
	c.server.Close()
	if c.recorder.Totals() == (recorder.Totals{}) {
		c.note("no events were recorded" + c.explain())
	}
	if state := c.cmd.ProcessState; state != nil {
		c.recorder.Exit(exitOf(state))
	}
	err := cmp.Or(c.recorder.Close(), c.emptyErr)
	logMissed(c.recorder, c.log)
	if lost := c.recorder.Totals().Lost; lost > 0 {
		c.log(fmt.Sprintf("%d events were dropped; the trace marks where", lost))
	}
	if c.recorder.Totals().Overwritten {
		c.log("the program overwrote a buffer of weft's, so some of its events are missing; the trace marks where")
	}
	close(c.messages)
	<-c.logged
	if err = cmp.Or(err, c.output.Close()); err != nil {
		return fmt.Errorf("the trace in %s is cut short: %w; choose another place with -o", c.Path(), cause(err))
	}
	return waitErr
}

func exitOf(state *os.ProcessState) (status int, signal string) {
	if wait, ok := state.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 128 + int(wait.Signal()), cmp.Or(unix.SignalName(wait.Signal()), wait.Signal().String())
	}
	return state.ExitCode(), ""
}

func (c *Command) explain() string {
	if c.noted {
		return ""
	}
	if len(c.launch.Only)+len(c.launch.Exclude) > 0 {
		return "; the likely reason: --only and --exclude left out every stream that the program has"
	}
	for _, a := range slices.Backward(adapter.All[:]) {
		if a.Explain != nil {
			if reason := a.Explain(&c.launch); reason != "" {
				return "; the likely reason: " + reason
			}
		}
	}
	return ""
}
