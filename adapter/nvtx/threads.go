package nvtx

import (
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

// threadNames puts each name on the track of the thread that it was given to. Any
// thread may name another, even before that has had an event.
type threadNames struct {
	tracks  map[uint64]*adapter.Track // those that run, by the system's IDs
	waiting map[uint64]*stream.Point  // names of threads that have no track yet
}

func newThreadNames() threadNames {
	return threadNames{tracks: make(map[uint64]*adapter.Track), waiting: make(map[uint64]*stream.Point)}
}

func (n *threadNames) add(track *adapter.Track) {
	n.tracks[track.ThreadID] = track
	if name := n.waiting[track.ThreadID]; name != nil {
		delete(n.waiting, track.ThreadID)
		track.Notify(name, 0, 0, adapter.Inferred) // it was given at some earlier time
	}
}

func (n *threadNames) remove(track *adapter.Track) {
	if n.tracks[track.ThreadID] == track {
		delete(n.tracks, track.ThreadID)
	}
}

// name takes the system's ID of a thread, or 0 for the caller.
func (n *threadNames) name(caller *adapter.Track, threadID uint64, name *stream.Point) {
	named := caller
	if threadID != 0 {
		named = n.tracks[threadID]
	}
	if named != nil {
		named.Notify(name, 0, 0, adapter.Signalled)
		return
	}
	// Threads that never have an event would otherwise fill the memory.
	if len(n.waiting) >= adapter.TracksOfProcess.Most {
		clear(n.waiting)
		caller.Note("NVTX named many threads that had no events, so some names of threads may be missing")
	}
	n.waiting[threadID] = name
}
