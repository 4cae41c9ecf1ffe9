package forward

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
)

// Extension is what a runtime that is instrumented with XPTI adds to this source, to give its
// own streams their meaning. Its probe claims those streams through forward_extend.
type Extension struct {
	// IsRuntime tells the runtime's library by its path. `weft doctor` leaves a program that loads it to the adapter.
	IsRuntime func(path string) bool

	// NewHandler starts on a process, and returns what starts on each of its threads.
	NewHandler func(p *Process) func(t *Thread) Handler
}

// Handler decodes a runtime's share of one track.
type Handler interface {
	// Record is given each record that completes no notification, and takes those of the runtime's probe.
	Record(r *record.Record)
	// Notice replays a notification if it is on a stream of the runtime's, and reports whether it was.
	Notice(n *Notice) bool
	// Gap says that records are missing here. The spans of the thread have been closed.
	Gap()
}

// extensions is written only while packages are initialised.
var extensions []Extension

// Register is [adapter.Register] for an adapter that extends this source, and so has no decoder of its own.
func Register(a adapter.Adapter, extension Extension) {
	a.Source = record.XPTI
	adapter.Register(a)
	extensions = append(extensions, extension)
}

// decoder forwards the notifications of a track that no extension takes.
type decoder struct {
	*Thread
	handlers []Handler
}

func newDecoder(shared *adapter.Process) func(*adapter.Track) adapter.Decoder {
	process := newProcess(shared)
	var newHandlers []func(*Thread) Handler
	for _, extension := range extensions {
		newHandlers = append(newHandlers, extension.NewHandler(process))
	}
	return func(track *adapter.Track) adapter.Decoder {
		d := &decoder{Thread: newThread(process, track)}
		for _, newHandler := range newHandlers {
			d.handlers = append(d.handlers, newHandler(d.Thread))
		}
		return d
	}
}

func (d *decoder) Record(r *record.Record) {
	n := d.read(r)
	if n == nil {
		for _, handler := range d.handlers {
			handler.Record(r)
		}
		return
	}
	for _, handler := range d.handlers {
		if handler.Notice(n) {
			return
		}
	}
	d.Forward(n)
}

func (d *decoder) Gap() {
	d.Thread.Gap()
	for _, handler := range d.handlers {
		handler.Gap()
	}
}

// End leaves the spans of the thread open, since another may end them.
func (*decoder) End() {}
