package recorder

import (
	"bytes"
	"time"

	"github.com/weft/weft/internal/format/tracefile"
)

// Sealed is a whole generation, as a file would have it.
type Sealed struct {
	Number      uint32
	First, Last time.Duration
	Events      uint64 // written or lost
	Data        []byte
}

// Divert hands the generations to keep, on the writing goroutine, and leaves the output only the
// header. It must be called before the first pass, and after a Limit with Last.
func (r *Recorder) Divert(keep func(Sealed)) { r.writer.store = diversion(keep) }

type diversion func(Sealed)

func (keep diversion) add(g *generation, data []byte) error {
	keep(Sealed{Number: g.number, First: time.Duration(g.first), Last: time.Duration(g.last), Events: g.events, Data: bytes.Clone(data)})
	return nil
}

// syncPoint is a place in the writer's queue.
type syncPoint struct {
	at      time.Duration // of the cut before it; may be read once reached is closed
	reached chan struct{}
}

// sync is a pass that ends the generation, and waits for room in the queue.
func (r *Recorder) sync(admit func(), point *syncPoint) {
	cut := r.clock.Sample()
	admit()
	cut.Nanos -= r.origin
	r.drainInSteps(cut, true)
	r.drain(cut, false)
	r.seal(tracefile.Seal)
	point.at = time.Duration(r.now())
	r.queue <- &generation{sync: point}
}

// Sync returns the present time in the trace, once all before it has been stored in whole
// generations. It is for a recorder that is diverted. It returns false if l has stopped.
func (l *Local) Sync() (now time.Duration, ok bool) {
	point := &syncPoint{reached: make(chan struct{})}
	select {
	case l.syncs <- point:
		<-point.reached
		return point.at, true
	case <-l.stopped:
		return 0, false
	}
}
