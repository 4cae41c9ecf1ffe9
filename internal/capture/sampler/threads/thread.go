package threads

import (
	"cmp"

	"github.com/weft/weft/internal/format/sampled"
)

// describeEvery is how often a busy thread and a quota are described again, unchanged.
const describeEvery = second

type state uint8

const (
	unknown state = iota
	running
	preempted // or not yet run
	blocked   // or woken, which switches do not tell
)

type thread struct {
	process  *process
	tid      int
	born     int64 // or when its program started
	hasEnded bool

	name, cpus  string
	isDescribed bool
	describedAt int64
	part        int // the Ledger's, when it was described

	// What switches say.
	state       state
	since       int64 // when it entered the state
	counted     int64 // the time up to which tally goes
	opened      int64 // the start of the open interval
	tally       tally // of that interval
	isInexact   bool  // the tally lacks switches
	lacksOffCPU bool  // the file lacks some of that interval's
	isFlooding  bool
	offCPULimit limiter

	// What /proc says.
	last        counters
	hasBaseline bool     // last is what it had counted when the open interval started, or before
	owed        counters // counted there, and not yet reported
	started     int64    // tells it from a later thread with its ID
	readAt      int64
	visit       int   // the last of its process's in which it was read, without perf events
	unread      tally // since readAt
	waited      int64 // in preemptions that ended since the last record
	isBusy      bool  // at the last reading
	isActive    bool  // in Ledger.active
	isPending   bool  // perhaps in Ledger.pending
	missingAt   int64 // when it was found to be gone with no end told, or 0
}

// tally is what switches say of a stretch of time.
type tally struct{ running, preempted, switches int64 }

// count brings the tallies up to a time.
func (t *thread) count(to int64) {
	elapsed := max(to-t.counted, 0)
	t.counted += elapsed
	switch t.state {
	case running:
		t.tally.running += elapsed
		t.unread.running += elapsed
	case preempted:
		t.tally.preempted += elapsed
		t.unread.preempted += elapsed
	case unknown, blocked:
	}
}

func (t *thread) enter(s state, at int64) {
	t.count(at)
	t.state, t.since = s, at
}

// doubt is for a thread that may have switched unseen.
func (t *thread) doubt() {
	t.state, t.isInexact = unknown, true
}

// inherit gives a new thread its creator's name, and its CPUs if it has gone before they could be asked for.
func (t *thread) inherit(creator *thread, k kernel) {
	t.name = creator.name
	if t.cpus == "" {
		t.cpus = cmp.Or(k.allowedCPUs(creator.tid), creator.cpus)
	}
}

// update describes a thread if that is news.
func (l *Ledger) update(t *thread, at int64, name, cpus string) {
	name, cpus = cmp.Or(name, t.name), cmp.Or(cpus, t.cpus)
	hasChanged := name != t.name || cpus != t.cpus
	t.name, t.cpus = name, cpus
	if hasChanged || !t.isDescribed || at-t.describedAt >= describeEvery {
		l.describe(t, at)
	}
}

func (l *Ledger) describe(t *thread, at int64) {
	t.isDescribed = true
	t.describedAt, t.part = at, l.part
	r := &l.record
	r.Blob = append(r.Blob[:0], t.name...)
	r.Blob = append(r.Blob, 0)
	r.Blob = append(r.Blob, t.cpus...)
	l.write(t, at, sampled.Thread, uint64(l.kernel.onlineCPUs()))
}
