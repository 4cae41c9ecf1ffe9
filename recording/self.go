package recording

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/weft/weft/internal/capture"
	"github.com/weft/weft/internal/capture/recorder"
	"github.com/weft/weft/internal/capture/self"
	"github.com/weft/weft/internal/goruntime"
	"github.com/weft/weft/xpti"
)

// Self records the notifications of f, in this process, as a trace on w. It
// works on every platform, and needs neither the weft command nor a C compiler.
// Of the options, MaxSize, Last, DropWhenFull, BufferSize, Only, Exclude and Log apply.
// SampleHz is refused: samples are taken from outside a program, by [Start] or the command.
// With Last, an empty file such as [os.Create] returns is rewritten in place, and so holds
// a trace at all times. Any other writer gets the events only from stop.
//
// The stream "go.runtime", with the collector's figures, goes with the default framework. For another, name it in Only.
//
// A w that blocks does not hold up the program for long. Up to 32 MiB, or about a minute of
// events, wait in memory. Then goroutines whose buffers are full wait, for 2 s at most, or until w has
// taken 1 s over one call. From then until w catches up, events are dropped and counted as lost.
//
// stop finishes the trace, and returns the first error that w gave. If a call of w, which has
// at most 128 KiB, has taken 5 s, stop returns an error that counts the unwritten events, and w gets
// no further call. stop may be called again. A program that ends without it leaves a truncated trace
// that lacks up to the last 0.2 s; one that runs under `weft record` loses nothing.
func Self(f *xpti.Framework, w io.Writer, options Options) (stop func() error, err error) {
	if options.SampleHz != 0 {
		return nil, errors.New("a process cannot sample itself; leave SampleHz zero, or record the program with Start or `weft record`")
	}
	config, err := options.config()
	if err != nil {
		return nil, err
	}
	r := config.NewRecorder(w, config.Settings.Clock.Sample(), options.log)
	running := self.Start(f.Streams(), r, config.Settings, options.Only, options.Exclude)
	if f == xpti.Default() || slices.Contains(options.Only, goruntime.Stream) {
		running.WatchRuntime()
	}
	return sync.OnceValue(func() error {
		err := running.Stop()
		if errors.Is(err, recorder.ErrStuck) { // and that may be in Log
			return err
		}
		capture.LogMissed(r, options.log)
		if r.WasBlocked() && r.Totals().Lost > 0 {
			options.log(fmt.Sprintf("the trace's writer was blocked, and %d events were lost", r.Totals().Lost))
		}
		return err
	}), nil
}
