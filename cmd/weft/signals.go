package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// relay keeps weft alive through signals, and passes them to the program.
type relay chan os.Signal

// catchSignals leaves alone what weft was started with ignored, as under nohup,
// so that the program inherits that too.
func catchSignals() relay {
	r := make(relay, 16)
	for _, s := range relayed {
		if !signal.Ignored(s) {
			signal.Notify(r, s)
		}
	}
	return r
}

// forwardTo returns a context that is done once a signal has asked for an end.
func (r relay) forwardTo(program *os.Process) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		for s := range r {
			fromKeyboard := s == syscall.SIGINT || s == syscall.SIGQUIT
			// A terminal signals its whole foreground group. A second copy would
			// read as a second Ctrl-C, which many programs take as "skip clean-up".
			if !fromKeyboard || !inForeground(program) {
				_ = program.Signal(s) // it may have ended
			}
			if fromKeyboard || s == syscall.SIGTERM || s == syscall.SIGHUP {
				cancel()
			}
		}
	}()
	return ctx
}

func (r relay) release() {
	signal.Stop(r)
	close(r)
}
