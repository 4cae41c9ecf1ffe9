package stream

import (
	"strconv"
	"testing"

	"github.com/weft/weft/internal/capture/sched"
	"github.com/weft/weft/payload"
)

// The loops of the shortest paths count to b.N, since b.Loop keeps every argument and result alive.

type emptyHandler struct{}

func (emptyHandler) Notify(Notification) {}

type emptyReader struct{ emptyHandler }

func (emptyReader) ReadOccurrence(*Point, *Occurrence) {}

func streamWith(listeners ...Listener) *Stream {
	r := NewRegistry()
	for _, l := range listeners {
		r.Listen(l)
	}
	return Must(r.Register("s"))
}

func signalWith(listeners ...Listener) *Point {
	return streamWith(listeners...).Point(Origin{Type: Signal})
}

// withoutShortcuts sends the notifications of p the way that any number of listeners take.
func withoutShortcuts(p *Point) *Point {
	general := &route{listeners: p.route.Load().listeners}
	general.reader = general
	p.route.Store(general)
	return p
}

var emptyListener = Listener{Handler: emptyHandler{}}

func BenchmarkNotify(b *testing.B) {
	for _, c := range []struct {
		name  string
		point *Point
	}{
		{"no subscriber", signalWith()},
		{"one", signalWith(emptyListener)},
		{"one, by the general path", withoutShortcuts(signalWith(emptyListener))},
		{"one, timed", signalWith(Listener{Handler: emptyHandler{}, Timed: true})},
		{"two", signalWith(emptyListener, emptyListener)},
	} {
		b.Run(c.name, func(b *testing.B) {
			for range b.N {
				c.point.Notify(0, 0)
			}
		})
	}
}

func BenchmarkNotifyWithAttr(b *testing.B) {
	p := signalWith(emptyListener)
	for i := range b.N {
		p.Notify(0, 0, KeyValue.Int(int64(i)))
	}
}

func BenchmarkNotifyEvent(b *testing.B) {
	s := streamWith(emptyListener)
	o := Origin{Type: Signal, Payload: Must(payload.NewTable().Intern(payload.Payload{Name: "event"}))}
	b.Run("shortcut", func(b *testing.B) {
		for range b.N {
			notifyEvent(s, o, 1, 1, 0)
		}
	})
	b.Run("exported calls", func(b *testing.B) {
		for range b.N {
			s.Point(o).Notify(1, 0, KeyInstance.Uint(1))
		}
	})
}

func BenchmarkDetail(b *testing.B) {
	b.Run("spare", func(b *testing.B) {
		for range b.N {
			d := takeSpare(sched.Pin())
			sched.Unpin()
			if d == nil {
				d = takeOther()
			}
			d.giveBack()
		}
	})
	b.Run("pool", func(b *testing.B) {
		for range b.N {
			detailPool.Get().(*detail).giveBack()
		}
	})
}

func BenchmarkReplay(b *testing.B) {
	for _, c := range []struct {
		name  string
		point *Point
	}{
		{"reader", signalWith(Listener{Handler: emptyReader{}})},
		{"handler", signalWith(emptyListener)},
		{"handler, by the general path", withoutShortcuts(signalWith(emptyListener))},
	} {
		b.Run(c.name, func(b *testing.B) {
			o := new(Occurrence)
			for range b.N {
				c.point.Replay(o)
			}
		})
	}
}

// BenchmarkPoint finds the first point of each payload, and then another, which is found by its hash.
func BenchmarkPoint(b *testing.B) {
	for _, count := range []int{1, 100_000} {
		s, table := streamWith(emptyListener), payload.NewTable()
		places := make([]*payload.Interned, count)
		for i := range places {
			places[i] = Must(table.Intern(payload.Payload{Line: 1 + i}))
		}
		for _, c := range []struct {
			name string
			typ  Type
		}{{"first", Signal}, {"other", Diagnostics}} {
			for _, at := range places {
				s.Point(Origin{Type: c.typ, Payload: at})
			}
			b.Run(strconv.Itoa(count)+"/"+c.name, func(b *testing.B) {
				for i := range b.N {
					s.Point(Origin{Type: c.typ, Payload: places[i%count]})
				}
			})
		}
	}
}

// BenchmarkRoute is the part of making a point that works out who subscribes to it.
func BenchmarkRoute(b *testing.B) {
	p := signalWith(emptyListener)
	a := p.stream.audience.Load()
	b.Run("shared", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			a.routeFor(p)
		}
	})
	b.Run("its own", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			a.routes = a.routes[:0]
			a.routeFor(p)
		}
	})
}

func BenchmarkLookup(b *testing.B) {
	r := streamWith().registry
	for b.Loop() {
		r.Lookup("s")
	}
}
