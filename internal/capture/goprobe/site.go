package goprobe

import (
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/race"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/internal/capture/sched"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/metadata"
)

// The kinds of record. The site of each is a Point.
const (
	// Notification has as arguments the goroutine, the ID and, unless that is 0, the
	// parent. Attributes are its blob. It is named by a string that encodes its [Point], and its track is a P.
	Notification = record.Kind(record.Go)<<8 + iota
	// SwitchOff says that the program has silenced the point's type of its stream.
	// No type means all, and likewise no stream.
	SwitchOff
	// StillOpen stands for the begin of a span that came before a flight recorder's trace. It is
	// like a Notification, with a fourth argument: how many nanoseconds earlier that was.
	// These are on track 2^31, in a first generation of no length.
	StillOpen
	// Reading is like a Notification, of a counter or a gauge of the runtime. The program did not raise it, so it
	// is in no count of events. It has a blob, and so the recorder takes it singly.
	Reading
)

// Site is a point as one probe records it.
type Site struct {
	probe *Probe
	id    atomic.Uint32 // 0 until defined
	// plain is the header of a notification with no parent and no attributes. It is 0 until the site is defined,
	// and stays so unless the clock is the CPU's counter and the goroutine's ID is quick to read.
	plain atomic.Uint64
	point Point
}

// Site returns the one site for a point. It is defined when first written.
func (p *Probe) Site(point Point) *Site {
	s, _ := p.sites.LoadOrCompute(point, func() *Site { return &Site{probe: p, point: point} })
	return s
}

// lane is the ring of a P.
type lane struct {
	ring.Writer
	started    bool
	lostMarked uint64
	_          [64]byte // keeps the next P's off this cache line
}

// blobs keeps attributes of any size from allocating: see BenchmarkSpanWithAttrs.
var blobs = sync.Pool{New: func() any { return new([]byte) }}

// plainWords is the size of a notification with no parent and no attributes.
const plainWords = 4

// Write records a notification of the calling goroutine.
func (s *Site) Write(id, parent uint64, attrs []metadata.Attr) {
	// The usual case makes no call that it can do without.
	if header := s.plain.Load(); header != 0 && parent == 0 && len(attrs) == 0 {
		if l := s.probe.lane(sched.Pin()); l != nil && l.Fits(plainWords) {
			goroutine, ticks := sched.Stamp(l.Ahead())
			l.PutTwo(record.Header(header), ticks, goroutine, id)
			sched.Unpin()
			return
		}
		sched.Unpin()
	}
	s.write(id, parent, attrs)
}

// Begin is Write with a new ID, which it returns, and nothing else. It pins once for both:
// see BenchmarkSpan beside BenchmarkSpanByExportedCalls.
func (s *Site) Begin() uint64 {
	p := sched.Pin()
	id, header := sched.NewIDOn(p), s.plain.Load()
	if l := s.probe.lane(p); header != 0 && l != nil && l.Fits(plainWords) {
		goroutine, ticks := sched.Stamp(l.Ahead())
		l.PutTwo(record.Header(header), ticks, goroutine, id)
		sched.Unpin()
		return id
	}
	sched.Unpin()
	s.write(id, 0, nil)
	return id
}

// defined returns the ID of s, or counts a loss and returns 0.
func (s *Site) defined() uint32 {
	site := s.id.Load()
	if site == 0 {
		if site = s.probe.define(s); site == 0 {
			s.probe.lose()
		} else {
			s.allowPlain(site)
		}
	}
	return site
}

func (s *Site) allowPlain(id uint32) {
	if s.probe.clock == clock.Counter && sched.CanStamp() {
		race.Hide()
		s.plain.Store(uint64(record.NewHeader(Notification, 2, id)))
		race.Show()
	}
}

// WriteSwitchOff records a SwitchOff.
func (s *Site) WriteSwitchOff() {
	if site := s.defined(); site != 0 {
		s.probe.put(record.NewHeader(SwitchOff, 0, site), nil, nil)
	}
}

func (s *Site) write(id, parent uint64, attrs []metadata.Attr) {
	p, site := s.probe, s.defined()
	if site == 0 {
		return
	}
	args := []uint64{sched.Goroutine(), id, parent}
	if parent == 0 {
		args = args[:2]
	}
	header := record.NewHeader(Notification, len(args), site)
	if len(attrs) == 0 {
		p.put(header, args, nil)
		return
	}
	limit := min(record.MaxBlob, p.settings.Bytes/4)
	if race.Enabled { // a pool orders those who use it
		p.put(header|record.HasBlob, args, appendAttrs(nil, attrs, limit))
		return
	}
	blob := blobs.Get().(*[]byte)
	*blob = appendAttrs((*blob)[:0], attrs, limit)
	p.put(header|record.HasBlob, args, *blob)
	blobs.Put(blob)
}

// lane returns the lane of a P, or nil if it has none yet.
func (p *Probe) lane(index int) *lane {
	if uint(index) < uint(len(p.lanes)) {
		return p.lanes[index].Load()
	}
	return nil
}

func (p *Probe) put(header record.Header, args []uint64, blob []byte) {
	if l := p.lane(sched.Pin()); l != nil && l.Fits(ring.Words(len(args), blob)) {
		l.Put(header, p.clock.Ticks(), args, blob)
		sched.Unpin()
		return
	}
	sched.Unpin()
	p.putSlowly(header, args, blob)
}

// markWords is the most that putMarks writes.
const markWords = 3 * 3

// tryWrite records a Reading, if there is room for it now.
//
//go:norace
func (s *Site) tryWrite(attr metadata.Attr) bool {
	p, site := s.probe, s.probe.define(s)
	index := sched.Pin()
	sched.Unpin()
	if site == 0 || !p.addLane(index) {
		return false
	}
	args, blob := []uint64{0, 0}, appendAttr(nil, attr, 0)
	var ok, wake bool
	if l := p.lane(sched.Pin()); l != nil {
		ok, wake = l.MakeRoom(ring.Words(len(args), blob) + markWords)
		if ok {
			p.putMarks(l, 0)
			l.Put(record.NewHeader(Reading, len(args), site)|record.HasBlob, p.clock.Ticks(), args, blob)
		}
	}
	sched.Unpin()
	if wake {
		p.wake()
	}
	return ok
}

//go:norace
func (p *Probe) putSlowly(header record.Header, args []uint64, blob []byte) {
	for waited, drop := p.newWait(), p.settings.DropWhenFull; ; {
		index := sched.Pin()
		l := p.lane(index)
		if l == nil {
			sched.Unpin()
			if !p.addLane(index) {
				p.lose()
				return
			}
			continue
		}
		ok, wake := l.MakeRoom(ring.Words(len(args), blob) + markWords)
		if ok {
			p.putMarks(l, uint64(waited.total))
			l.Put(header, p.clock.Ticks(), args, blob)
		} else if drop {
			l.Lose()
		}
		sched.Unpin()
		if wake {
			p.wake()
		}
		if ok || drop {
			return
		}
		drop = !waited.nap()
	}
}

//go:norace
func (p *Probe) putMarks(l *lane, stalled uint64) {
	if !l.started {
		l.Put(record.NewHeader(record.TrackStart, 0, 0), p.clock.Ticks(), nil, nil)
		l.started = true
	}
	if lost := l.LossMark(); lost != l.lostMarked {
		l.Put(record.NewHeader(record.Lost, 1, 0), 0, []uint64{lost}, nil)
		l.lostMarked = lost
	}
	if stalled > 0 {
		l.Put(record.NewHeader(record.Stall, 1, 0), p.clock.Ticks(), []uint64{stalled}, nil)
	}
}
