package stream

import (
	"slices"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/goprobe"
)

// audience is those who listen to a stream.
type audience struct {
	listeners []*listener
	offTypes  []Type   // of a pair, the end
	routes    []*route // shared between points, which saves each two allocations: see BenchmarkRoute. Guarded by Registry.mu
}

func (a *audience) hears(l *listener, t Type) bool {
	return l.hearsType(t) && !slices.Contains(a.offTypes, t.End())
}

// route is those who hear a point. It is empty if only the point's end is heard.
type route struct {
	// These three save the usual cases a loop and a call or two. BenchmarkNotify and BenchmarkReplay
	// show that for a handler and a reader, and BenchmarkSpan in goprobe has the site.
	onlySite    *goprobe.Site // if that is all
	onlyHandler Handler       // likewise
	reader      reader        // that handler if it is one, or else the route itself

	listeners []*listener
	recorded  []*goprobe.Site // recorders are written to directly, with no Notification in between
	timed     bool
}

// routeFor needs Registry.mu.
func (a *audience) routeFor(p *Point) *route {
	hearers, timed, wanted := make([]*listener, 0, 8), false, false
	var recorded []*goprobe.Site
	for _, l := range a.listeners {
		hears := a.hears(l, p.origin.Type)
		if !hears && !a.hears(l, p.origin.Type.End()) || l.Accept != nil && !l.Accept(p.origin.Kind, p.origin.Payload) {
			continue
		}
		if wanted = true; hears && l.probe != nil {
			recorded = append(recorded, l.probe.Site(describe(p.stream.name, p.stream.Version(), p.origin)))
		} else if hears {
			hearers, timed = append(hearers, l), timed || l.Timed
		}
	}
	if !wanted {
		return nil
	}
	if i := slices.IndexFunc(a.routes, func(r *route) bool { return slices.Equal(r.listeners, hearers) }); i >= 0 && recorded == nil {
		return a.routes[i]
	}
	r := &route{listeners: slices.Clone(hearers), recorded: recorded, timed: timed}
	if len(recorded) == 1 && len(hearers) == 0 {
		r.onlySite = recorded[0]
	} else if len(recorded) == 0 && len(hearers) == 1 {
		r.onlyHandler = hearers[0].Handler
	}
	r.reader = r
	if direct, isReader := r.onlyHandler.(reader); isReader {
		r.reader = direct
	}
	if recorded == nil {
		a.routes = append(a.routes, r)
	}
	return r
}

// describe gives user-defined numbers by name, since they differ between processes.
func describe(stream, version string, o Origin) goprobe.Point {
	d := goprobe.Point{
		Stream: stream, Version: version,
		Type: goprobe.Number{Value: uint16(o.Type)}, Kind: goprobe.Number{Value: uint16(o.Kind)},
		Activity: uint8(o.Activity), Payload: o.Payload.Payload(),
	}
	if vendor := o.Type.Vendor(); vendor != nil {
		d.Type.Vendor = vendor.name
		d.Type.Name, d.Paired = o.Type.describe()
	}
	if vendor := o.Kind.Vendor(); vendor != nil {
		d.Kind.Vendor, d.Kind.Name = vendor.name, o.Kind.String()
	}
	return d
}

// recordSwitchOff lets a trace say why events are missing. It must not hold mu.
func (r *Registry) recordSwitchOff(stream string, t Type) {
	r.mu.Lock()
	listeners := r.listeners
	r.mu.Unlock()
	for _, l := range listeners {
		if l.probe != nil && (stream == "" || l.probe.Wants(stream)) {
			l.probe.Site(describe(stream, "", Origin{Type: t, Payload: &noPayload})).WriteSwitchOff()
		}
	}
}

func (r *route) stamp() int64 {
	if r.timed {
		return clock.Now()
	}
	return unstamped
}

func (r *route) callOnlyHandler(p *Point, id uint64) {
	returned := false
	defer func() {
		if !returned {
			r.listeners[0].survive(recover())
		}
	}()
	r.onlyHandler.Notify(Notification{point: p, id: id, time: r.stamp()})
	returned = true
}

func (r *route) deliver(n Notification) {
	for _, l := range r.listeners {
		l.call(n)
	}
}

func (l *listener) call(n Notification) {
	returned := false
	defer func() {
		if !returned { // testing a flag is cheaper than calling recover
			l.survive(recover())
		}
	}()
	l.Handler.Notify(n)
	returned = true
}
