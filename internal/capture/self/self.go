// Package self records a Go program from inside: to a writer, or as a flight recorder.
// It imports no adapter, so a service can carry it.
package self

import (
	"slices"

	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/capture/recorder"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/stream"
)

// Recording is one that is under way. A registry may have many, each with rings of its own.
type Recording struct {
	local  *recorder.Local
	probe  *goprobe.Probe
	watch  *goprobe.Watch // nil unless the runtime is recorded
	detach func()
}

// Start feeds r with the notifications of the streams that the filters leave.
func Start(streams *stream.Registry, r *recorder.Recorder, settings ring.Settings, only, exclude []string) *Recording {
	local := recorder.StartLocal(r)
	probe := goprobe.New(settings, local)
	probe.Only, probe.Exclude = slices.Clone(only), slices.Clone(exclude)
	probe.Attach()
	detach := streams.Listen(stream.Listener{Handler: goprobe.Handler[stream.Notification]{Probe: probe}})
	return &Recording{local: local, probe: probe, detach: detach}
}

// WatchRuntime adds the counters and gauges of Go's runtime, unless the filters leave them out. Call it right after Start.
func (r *Recording) WatchRuntime() {
	r.watch = r.probe.WatchRuntime()
	r.watch.Read()
}

// Stop finishes the trace, as [recorder.Local.Close] does. Call it once.
func (r *Recording) Stop() error {
	r.detach()
	r.watch.Stop()
	return r.local.Close()
}
