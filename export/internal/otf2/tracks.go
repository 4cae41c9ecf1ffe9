package otf2

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/export/internal/otf2/wire"
	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/stream"
)

// A location is two files, and a reader opens them all at once. So only so many tracks of a process
// have one to themselves. A later one borrows a location for as long as it has a span open.
const (
	mostThreads    = 4096 // and as many tracks of devices
	mostGoroutines = 256
)

// location is a row of a timeline.
type location struct {
	index  uint64 // in the order of creation
	number uint64 // in the order of the archive, in which the main thread is first
	name   string
	track  stream.Track // the first that had it
	shared bool
	thread *spans.Thread[struct{}] // the system's, if that is its track

	last   time.Duration // of its events
	events uint64        // in its file
}

func (l *location) locationType() wire.LocationType {
	if l.track.Kind == stream.DeviceTrack {
		return wire.AcceleratorStream
	}
	return wire.CPUThread
}

// track is one that has a location of its own, or spans that are open.
type track struct {
	stream.Track
	location *location // nil until something on it is logged
	last     *spans.Span[span]
}

func (k *track) push(s *spans.Span[span]) {
	s.Data.track = k
	s.Data.before = k.last
	if k.last != nil {
		k.last.Data.after = s
	}
	k.last = s
}

func (k *track) unlink(s *spans.Span[span]) {
	before, after := s.Data.before, s.Data.after
	if before != nil {
		before.Data.after = after
	}
	if after != nil {
		after.Data.before = before
	} else {
		k.last = before
	}
	s.Data.before, s.Data.after = nil, nil
}

// tracks gives those of one process their locations.
type tracks struct {
	known     map[stream.Track]*track
	names     map[stream.Track]string // that the program gave
	locations []*location
	owned     map[stream.TrackKind]int
	free      map[stream.TrackKind][]*location // of the shared ones, the longest free first
	anyShared bool

	// main is the thread that stands for the rank: the one that joined the job, or else the first to call MPI.
	main    stream.Track
	hasMain bool
}

func newTracks() tracks {
	return tracks{
		known: make(map[stream.Track]*track), names: make(map[stream.Track]string),
		owned: make(map[stream.TrackKind]int), free: make(map[stream.TrackKind][]*location),
	}
}

// of returns a track, for which release must follow.
func (t *tracks) of(id stream.Track) *track {
	k := t.known[id]
	if k == nil {
		k = &track{Track: id}
		t.known[id] = k
	}
	return k
}

// release forgets a track that has nothing to remember.
func (t *tracks) release(k *track) {
	ownsLocation := k.location != nil && !k.location.shared
	if k.last != nil || ownsLocation {
		return
	}
	if k.location != nil {
		t.free[k.Kind] = append(t.free[k.Kind], k.location)
	}
	delete(t.known, k.Track)
}

func (t *tracks) rename(id stream.Track, name string) {
	if _, isNamed := t.names[id]; isNamed || len(t.names) < mostThreads {
		t.names[id] = name
	}
}

func (t *tracks) sawCall(on stream.Track, joinsJob bool) {
	if joinsJob || !t.hasMain {
		t.main = on
		t.hasMain = true
	}
}

// locate returns the location of a track that has an event now.
func (t *tracks) locate(k *track, now time.Duration) *location {
	if k.location != nil {
		return k.location
	}
	most := mostThreads
	if k.Kind == stream.GoroutineTrack {
		most = mostGoroutines
	}
	switch free := t.free[k.Kind]; {
	case t.owned[k.Kind] < most:
		t.owned[k.Kind]++
		k.location = t.add(&location{track: k.Track})
	case len(free) > 0 && free[0].last <= now:
		k.location = free[0]
		t.free[k.Kind] = free[1:]
	default:
		t.anyShared = true
		k.location = t.add(&location{track: k.Track, shared: true})
	}
	return k.location
}

func (t *tracks) add(l *location) *location {
	l.index = uint64(len(t.locations))
	t.locations = append(t.locations, l)
	return l
}

var trackNames = map[stream.TrackKind]string{
	stream.ThreadTrack: "thread", stream.GoroutineTrack: "goroutine", stream.DeviceTrack: "device track", stream.SystemTrack: "sampled thread",
}

// close names and numbers the locations, and returns them by their indexes.
func (t *tracks) close() []*location {
	var main *location
	if t.hasMain {
		main = t.of(t.main).location
		if main == nil || main.shared {
			main = t.add(&location{track: t.main})
		}
	}
	section := func(l *location) int {
		switch {
		case l == main:
			return 0
		case l.shared:
			return 2
		default:
			return 1
		}
	}
	inOrder := slices.SortedStableFunc(slices.Values(t.locations), func(a, b *location) int {
		return cmp.Or(cmp.Compare(section(a), section(b)), cmp.Compare(a.track.Kind, b.track.Kind), cmp.Compare(a.track.ID, b.track.ID))
	})
	sharedCount := 0
	for number, l := range inOrder {
		l.number = uint64(number)
		switch {
		case l.shared:
			sharedCount++
			l.name = fmt.Sprint("other ", trackNames[l.track.Kind], "s ", sharedCount)
		case l.thread != nil:
			l.name = l.thread.Title()
		default:
			l.name = fmt.Sprint(cmp.Or(t.names[l.track], trackNames[l.track.Kind]), " ", l.track.ID)
		}
	}
	return t.locations
}
