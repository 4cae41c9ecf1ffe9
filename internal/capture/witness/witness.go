// Package witness is the process beside weft that reports the signals that it gets.
//
// It runs from this package's init, and never returns. Go initialises a package once its imports are done, so with
// few of those, most of the command is never touched. That saves each rank some memory and time.
package witness

import (
	"io"
	"os"
	"os/signal"
	"syscall"
)

// Name does not hold "weft", so that `pkill weft` counts as weft alone.
const Name = "signal-witness"

func init() {
	if os.Args[0] == Name {
		report()
		os.Exit(0)
	}
}

// Notify leaves alone a SIGHUP or SIGINT that weft was started with ignored, as
// under nohup, so that the program inherits that. Go forgets it of other signals.
func Notify(signals []syscall.Signal) chan os.Signal {
	caught := make(chan os.Signal, 16)
	for _, s := range signals {
		if !signal.Ignored(s) {
			signal.Notify(caught, s)
		}
	}
	return caught
}

// report writes a zero when it is ready, and then each signal's number, until its input ends.
func report() {
	// This is selfexec.TakeName, whose package has too many imports.
	_ = os.WriteFile("/proc/self/comm", []byte(Name), 0) // it is only a label
	caught := Notify(Relayed)
	go func() {
		for number := byte(0); ; number = byte((<-caught).(syscall.Signal)) {
			_, _ = os.Stdout.Write([]byte{number}) // if weft has gone, so has the input
		}
	}()
	_, _ = io.Copy(io.Discard, os.Stdin)
}
