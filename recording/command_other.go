//go:build !linux

package recording

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
)

// Command is a program that is being recorded. There are none on this system.
type Command struct{}

// Start fails: recording a command needs Linux.
func Start(*exec.Cmd, Options) (*Command, error) {
	return nil, fmt.Errorf("recording a command needs Linux: %w", errors.ErrUnsupported)
}

// Path returns the name of the trace file.
func (*Command) Path() string { return "" }

// Wait waits for the program and finishes the trace.
func (*Command) Wait(context.Context) error { return errors.ErrUnsupported }
