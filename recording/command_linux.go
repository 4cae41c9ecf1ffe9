package recording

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

	"github.com/weft/weft/internal/capture"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/internal/capture/sampler"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/source/godecode"
)

// Command is a program that is being recorded, with its descendants.
type Command struct {
	cmd     *exec.Cmd
	launch  adapter.Launch
	output  *output
	session capture.Session
	starter *capture.Starter // nil unless the program is sampled
}

func startError(cmd *exec.Cmd, err error) error {
	if notFound, ok := errors.AsType[*exec.Error](err); ok {
		err = notFound.Err
	}
	return &StartError{Program: cmd.Args[0], Err: cause(err)}
}

// Start starts cmd, with additions to its environment and to any list of tools in its
// arguments, and records it. Call [Command.Wait] in place of cmd.Wait. It needs Linux.
func Start(cmd *exec.Cmd, options Options) (*Command, error) { return start(cmd, options, nil) }

// start also writes the trace to follower, as it grows, unless that is nil.
func start(cmd *exec.Cmd, options Options, follower io.Writer) (*Command, error) {
	if cmd.Err != nil {
		return nil, startError(cmd, cmd.Err)
	}
	began := capture.Began()
	config, err := options.config()
	if err != nil {
		return nil, err
	}
	request := capture.Request{Config: config}
	c := &Command{cmd: cmd}
	c.launch = adapter.Launch{
		Program: cmd.Path,
		Args:    slices.Clone(cmd.Args[min(1, len(cmd.Args)):]),
		Env:     cmd.Environ(),
		Only:    options.Only,
		Exclude: options.Exclude,
		Options: options.adapterOptions(),
		Note:    func(text string) { request.Notes = append(request.Notes, text) },
	}
	if err := c.prepare(); err != nil {
		return nil, err
	}
	if c.output, err = openOutput(&options, cmd.Path, began); err != nil {
		return nil, err
	}
	if taken := c.output.insteadOf; taken != "" {
		options.log("another recorder has " + taken + ", so this trace goes to " + c.Path() +
			"; `weft report` takes both, and -o with %h and %p gives each its own name")
	}
	if config.Sampling() != (sampler.Config{}) {
		c.starter = capture.NewStarter()
		request.Starter = c.starter.TID
	}
	c.session, err = capture.Open(request, capture.Destinations{Output: c.output.File, Follower: follower, Log: options.log})
	if err == nil {
		err = c.startProgram(config)
	}
	if err != nil {
		c.output.abandon()
		c.releaseStarter()
		return nil, err
	}
	return c, nil
}

func (c *Command) startProgram(config capture.Config) error {
	c.launch.Setenv(ring.OnlyVariable, strings.Join(config.Only, ","))
	c.launch.Setenv(ring.ExcludeVariable, strings.Join(config.Exclude, ","))
	c.launch.Env = append(c.launch.Env, c.session.Variable())
	c.cmd.Env = c.launch.Env
	c.cmd.Args = slices.Concat(c.cmd.Args[:min(1, len(c.cmd.Args))], c.launch.Args)
	origin := config.Settings.Clock.Sample()
	if err := c.startProcess(); err != nil {
		c.session.Abandon()
		return startError(c.cmd, err)
	}
	c.session.Begin(capture.Start{PID: c.cmd.Process.Pid, Origin: origin})
	return nil
}

func (c *Command) startProcess() error {
	if c.starter == nil {
		return c.cmd.Start()
	}
	return c.starter.Do(c.cmd.Start)
}

func (c *Command) releaseStarter() {
	if c.starter != nil {
		c.starter.Release()
		c.starter = nil
	}
}

// prepare has the program load the probes.
func (c *Command) prepare() error {
	if err := c.launch.Check(); err != nil {
		return err
	}
	startsHere := c.cmd.Dir == "" && c.cmd.SysProcAttr == nil
	adapters, err := c.launch.FindProbes(startsHere)
	if err != nil && godecode.IsGoProgram(c.launch.Program) {
		c.launch.Note("only Go code is traced: " + err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	for _, a := range adapters {
		if a.Prepare == nil {
			continue
		}
		if err := a.Prepare(&c.launch); err != nil {
			return err
		}
	}
	return nil
}

// Path returns the name of the trace file.
func (c *Command) Path() string { return c.output.Name() }

// Wait waits for the program and for its traced descendants, and finishes the
// trace. Once ctx is done, descendants get only a moment to end; the program
// itself is always waited for. How it ended is in the ProcessState of its Cmd
// and in the trace, and is no error here.
func (c *Command) Wait(ctx context.Context) error {
	if c.starter != nil {
		capture.AwaitEnd(c.cmd.Process)
		c.session.CatchUp()
	}
	waitErr := c.cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](waitErr); exited {
		waitErr = nil
	}
	err := c.session.Finish(ctx, exitOf(c.cmd.ProcessState), c.explain)
	c.releaseStarter()
	err = cmp.Or(err, c.output.close())
	if _, died := errors.AsType[*capture.DeathError](err); died {
		return fmt.Errorf("the trace in %s is truncated: %w; what it had written can be read", c.Path(), err)
	}
	if err != nil {
		return fmt.Errorf("the trace in %s is truncated: %w; choose another file with -o", c.Path(), cause(err))
	}
	return waitErr
}

func exitOf(state *os.ProcessState) *capture.Exit {
	if state == nil {
		return nil
	}
	if wait, ok := state.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return &capture.Exit{Status: 128 + int(wait.Signal()), Signal: cmp.Or(unix.SignalName(wait.Signal()), wait.Signal().String())}
	}
	return &capture.Exit{Status: state.ExitCode()}
}
