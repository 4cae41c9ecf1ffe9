//go:build !linux

package recording

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"github.com/weft/weft/xpti"
)

// Command is a program that is being recorded. There are none on this system.
type Command struct{}

// Start fails: recording a command needs Linux.
func Start(*exec.Cmd, Options) (*Command, error) {
	return nil, fmt.Errorf("recording a command needs Linux: %w", errors.ErrUnsupported)
}

// Live fails as Start does.
func Live(_ context.Context, _ *xpti.Framework, cmd *exec.Cmd, options Options) (Summary, error) {
	_, err := Start(cmd, options)
	return Summary{}, err
}

// Path returns the name of the trace file.
func (*Command) Path() string { return "" }

// Wait waits for the program and finishes the trace.
func (*Command) Wait(context.Context) error { return errors.ErrUnsupported }
