package recording

import (
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/weft/weft/internal/capture"
	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/capture/recorder"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

// Self records the notifications of f, in this process, as a trace on w. It
// works on every platform, and needs neither the weft command nor a C compiler.
// Of the options, MaxSize, Last, DropWhenFull, BufferSize, Only, Exclude and Log apply.
// SampleHz is refused: samples are taken from outside a program, by [Start] or the command.
// With Last, an empty file such as [os.Create] returns is rewritten in place, and so holds
// a trace at all times. Any other writer gets the events only from stop.
//
// stop finishes the trace, and returns the first error that w gave. It may be
// called again. A program that ends without it leaves a cut trace that lacks
// up to the last 0.2 s; one that runs under `weft record` loses nothing.
func Self(f *xpti.Framework, w io.Writer, options Options) (stop func() error, err error) {
	if options.SampleHz != 0 {
		return nil, errors.New("a process cannot sample itself; leave SampleHz zero, or record the program with Start or `weft record`")
	}
	config, err := options.config()
	if err != nil {
		return nil, err
	}
	r := config.NewRecorder(w, config.Settings.Clock.Sample(), options.log)
	local := recorder.StartLocal(r)
	probe := goprobe.New(config.Settings, local)
	probe.Only, probe.Exclude = slices.Clone(options.Only), slices.Clone(options.Exclude)
	detach := f.Streams().Listen(stream.Listener{Handler: goprobe.Handler[stream.Notification]{Probe: probe}})
	return sync.OnceValue(func() error {
		detach()
		local.Stop()
		defer capture.LogMissed(r, options.log)
		return r.Close()
	}), nil
}
