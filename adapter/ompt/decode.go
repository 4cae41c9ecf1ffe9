package ompt

import (
	"slices"

	"github.com/weft/weft/internal/adapter"
	"github.com/weft/weft/internal/record"
)

// thread decodes one track. Records of all tracks arrive in order of time.
type thread struct {
	*process
	track       *adapter.Track
	worker      bool
	open        []span // the innermost last
	closedEarly int    // how many ends are still to come for spans that were closed
}

func (t *thread) Record(r *record.Record) {
	switch r.Kind() {
	case threadBegin:
		t.beginThread(r.Arg(0))
	case threadEnd:
		t.wake()
		t.end(slices.IndexFunc(t.open, func(s span) bool { return s.class == threadSpan }), threadSpan)
	case parallelBegin:
		t.beginRegion(t.site(r.Site()), r.Arg(0), r.Arg(1), r.Arg(2))
	case gccParallelBegin:
		// In a stripped library the body has no symbol, but its caller may have.
		site := uint32(r.Arg(0))
		if !t.Sites[site].Named && t.Sites[r.Site()].Named {
			site = r.Site()
		}
		t.beginRegion(t.site(site), r.Arg(1), r.Arg(2), r.Arg(3))
	case parallelEnd:
		t.endRegion(r.Arg(0))
	case implicitTaskBegin:
		t.beginImplicitTask(r)
	case implicitTaskEnd:
		t.endImplicitTask(r.Arg(0))
	case syncBegin:
		t.beginSync(r)
	case syncEnd:
		c := syncClass(r.Arg(0))
		t.end(t.find(c, c), c)
	case waitBegin:
		t.beginWait()
	case waitEnd:
		t.end(t.find(waitSpan, waitSpan), waitSpan)
	default: // runtimeRecord, or one that a later release added
	}
}

// Gap closes whatever may have ended in it. A thread and its initial task last
// as long as the track.
func (t *thread) Gap() {
	depth := slices.IndexFunc(t.open, func(s span) bool { return s.class != threadSpan && s.class != initialTaskSpan })
	if depth >= 0 {
		t.closeTo(depth, adapter.Truncated)
	}
	t.closedEarly = 0
}

func (t *thread) End() { t.closeTo(0, adapter.Truncated) }

func (t *thread) beginThread(threadType uint64) {
	attr := enum(KeyThreadType, threadTypes, threadType)
	at := t.name(attr.Value.String() + " thread")
	t.begin(threadSpan, at, 0, adapter.Signalled, attr, KeyTID.Int(int64(t.track.ThreadID)))
	t.worker = threadType == workerThread
	t.rest(at)
}

func (t *thread) beginRegion(at *place, key, requested, flags uint64) {
	t.wake()
	c := parallelSpan
	if flags&leagueFlag != 0 {
		c = teamsSpan
	}
	if at == nil {
		at = t.inside(t.enclosing())
	}
	s := t.begin(c, at, 0, adapter.Signalled, KeyRequested.Int(int64(requested)))
	s.region = &region{key: key, at: at, id: s.id, starter: t}
	t.regions[key] = s.region
}

func (t *thread) endRegion(key uint64) {
	i := len(t.open) - 1
	for i >= 0 && (t.open[i].class == implicitTaskSpan || t.open[i].region == nil || t.open[i].region.key != key) {
		i--
	}
	if r := t.regions[key]; i < 0 && r != nil {
		t.release(r, adapter.Inferred)
	}
	t.end(i, parallelSpan)
}

func (t *thread) beginImplicitTask(rec *record.Record) {
	t.wake()
	key := rec.Arg(0)
	r := t.regions[key]
	if top := t.top(); r == nil && top != nil && top.class == teamsSpan {
		r = top.region // for a league of one team, libomp passes other data
	}
	if r == nil && rec.Arg(3)&initialFlag != 0 {
		t.begin(initialTaskSpan, t.name("initial task"), 0, adapter.Signalled)
		return
	}
	if r == nil {
		r = &region{key: key, at: t.name(adapter.Unknown)}
		t.regions[key] = r
	}
	if r.starter != t && (r.starter != nil || rec.Arg(2) != 0) {
		r.workers = append(r.workers, t)
	}
	s := t.begin(implicitTaskSpan, r.at, r.id, adapter.Signalled,
		KeyTeamSize.Int(int64(rec.Arg(1))), KeyIndex.Int(int64(rec.Arg(2))))
	s.region = r
	if r.starter == nil { // its end may be missing too, and then these ends come late
		s.floor = adapter.Truncated
	}
}

func (t *thread) endImplicitTask(flags uint64) {
	i := t.find(implicitTaskSpan, initialTaskSpan)
	switch {
	case i >= 0 && t.open[i].class == implicitTaskSpan:
		s := t.open[i]
		t.end(i, implicitTaskSpan)
		if t.worker {
			t.rest(s.at)
		}
	case flags&initialFlag != 0:
		t.end(i, initialTaskSpan)
	default: // a late end, or one whose begin was lost
		t.end(-1, implicitTaskSpan)
	}
}

func (t *thread) beginSync(r *record.Record) {
	kind := r.Arg(0)
	var at *place
	if kind != parallelBarrier && kind != teamsBarrier {
		at = t.site(r.Site())
	}
	if at == nil {
		at = t.enclosing()
	}
	t.begin(syncClass(kind), at, 0, adapter.Signalled, enum(KeySync, syncNames, kind)).sync = kind
}

func (t *thread) beginWait() {
	within := t.top()
	if within == nil || within.sync == 0 {
		t.begin(waitSpan, t.name(adapter.Unknown), 0, adapter.Signalled)
		return
	}
	t.begin(waitSpan, within.at, 0, adapter.Signalled, enum(KeySync, syncNames, within.sync))
}
