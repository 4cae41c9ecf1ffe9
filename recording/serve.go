package recording

// Invariants of Serve:
//
//  1. Subscribers are called only on the caller's goroutine.
//  2. Another goroutine tells weft that the profiler is alive, and only after progress has grown. So a subscriber that
//     blocks falls silent. It has ended before anything else is written to the status.

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/profilers"
	"github.com/weft/weft/internal/replay"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// Serve is the main of a profiler that `weft run --with` or `weft report --with` starts. It notifies s of the trace, as
// [Replay] does, and returns at its end. If s is an [io.Closer], Serve closes it then. A panic of s is returned as an error.
//
// Under `weft run`, s is about 0.2 s behind the program, and receives the trace to its end even after Ctrl-C.
// With --last it receives only what was kept, at the end. The profiler's standard input is weft's to use.
// weft stops a profiler that makes no progress for 10 s once the trace is whole, but not after Serve has returned.
//
// In a program that weft did not start, it reads the traces that the command line names.
func Serve(s subscriber.Subscriber, options subscriber.Options) error {
	f := xpti.New()
	subscription := f.Subscribe(s, options)
	var err error
	if os.Getenv(profilers.Variable) == "" {
		err = serveArguments(f)
	} else {
		err = serveWeft(f, options)
	}
	if err := errors.Join(err, subscription.Err()); err != nil {
		return err
	}
	if closer, hasClose := s.(io.Closer); hasClose {
		return closer.Close()
	}
	return nil
}

func serveArguments(f *xpti.Framework) error {
	if len(os.Args) < 2 {
		return errors.New("this is a profiler: name a trace, or give it to `weft run --with` or `weft report --with`")
	}
	summary, err := Replay(f, os.Args[1:]...)
	for _, note := range summary.Notes {
		fmt.Fprintln(os.Stderr, "weft:", safetext.Escape(note))
	}
	return err
}

func serveWeft(f *xpti.Framework, options subscriber.Options) error {
	if err := os.Unsetenv(profilers.Variable); err != nil { // it is not for the profiler's own children
		return err
	}
	input := &watchedInput{Reader: bufio.NewReader(os.Stdin)}
	var request profilers.Request
	if err := gob.NewDecoder(input).Decode(&request); err != nil {
		return fmt.Errorf("weft sent this profiler no request: %w", err)
	}
	f.Subscribe(subscriber.Func(func(stream.Notification) { input.progress.Add(1) }), options)
	finish := sayAlive(&input.progress)
	defer finish()

	if len(request.Paths) == 0 {
		_, err := replay.Follow(f, "the trace", input)
		return err
	}
	chosen := ReplayOptions{Progress: func(int64, int64) { input.progress.Add(1) }}
	if len(request.Ranks) > 0 {
		chosen.Ranks = func(rank int) bool {
			return slices.ContainsFunc(request.Ranks, func(r [2]int) bool { return r[0] <= rank && rank <= r[1] })
		}
	}
	_, err := ReplayWith(f, chosen, request.Paths...)
	return err
}

// watchedInput counts reads as progress, since a subscriber may be meant to hear little.
type watchedInput struct {
	*bufio.Reader
	progress atomic.Uint64
}

func (w *watchedInput) Read(into []byte) (int, error) {
	w.progress.Add(1)
	return w.Reader.Read(into)
}

// sayAlive returns what says that the trace has ended. If weft has gone, nobody needs to know.
func sayAlive(progress *atomic.Uint64) (finish func()) {
	status := os.NewFile(profilers.StatusDescriptor, "status")
	stop := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		var said uint64
		for {
			select {
			case <-stop:
				return
			case <-time.After(profilers.Beat):
			}
			if now := progress.Load(); now != said {
				said = now
				_, _ = status.Write([]byte{profilers.Alive})
			}
		}
	})
	return func() {
		close(stop)
		beating.Wait()
		_, _ = status.Write([]byte{profilers.Finished})
		status.Close()
	}
}
