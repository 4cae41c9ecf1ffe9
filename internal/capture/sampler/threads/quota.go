package threads

import "github.com/weft/weft/internal/format/sampled"

const (
	// longestLimitAge bounds how long a new group or quota goes unseen. Launchers set
	// them just after a process starts, so the time between looks doubles up to this.
	longestLimitAge  = 4 * second
	shortestLimitAge = 50 * millisecond
	throttledAge     = steadyPace / 2
)

// quotaState is what a process's last Quota said, and of which group.
type quotaState struct {
	group             *controlGroup
	foundAt, lookedAt int64

	limit     limit
	throttled int64
	isWritten bool
	writtenAt int64
	part      int
}

// occasion says whether a process will have another Quota.
type occasion bool

const routine, final occasion = false, true

// reportQuota writes a Quota if the process has one and there is news of it. One of 0 says that it was lifted.
func (l *Ledger) reportQuota(p *process, at int64, when occasion) {
	q := &p.quota
	if when == routine {
		l.findLimit(p, at)
	}
	g := q.group
	if g == nil || g.limit.quota == 0 && q.limit.quota == 0 {
		return
	}
	isNewGroup := g.limit.dir != q.limit.dir
	isOld := when == final || isNewGroup || at-g.statReadAt >= throttledAge
	if g.limit.quota > 0 && isOld {
		g.readThrottled()
		g.statReadAt = at
	}
	if isNewGroup {
		q.throttled = g.throttled
	}
	hasChanged := g.limit != q.limit || g.throttled != q.throttled
	needsRepeating := !q.isWritten || q.part != l.part || at-q.writtenAt >= describeEvery
	t := p.speaker()
	if t == nil || !hasChanged && !needsRepeating {
		return
	}
	l.emit(t, at, sampled.Quota, uint64(g.limit.quota), uint64(g.limit.period), uint64(max(g.throttled-q.throttled, 0)))
	q.limit, q.throttled = g.limit, g.throttled
	q.isWritten = true
	q.writtenAt, q.part = at, l.part
}

func (l *Ledger) findLimit(p *process, at int64) {
	q := &p.quota
	if q.foundAt == 0 {
		q.foundAt = at
	}
	age := max(min(q.lookedAt-q.foundAt, longestLimitAge), shortestLimitAge)
	if q.lookedAt != 0 && at-q.lookedAt < age {
		return
	}
	q.lookedAt = at
	l.budget.spend(readCost)
	if g := l.groups.of(p.pid); g != nil {
		q.group = g
	}
	if g := q.group; g != nil && (g.limitReadAt == 0 || at-g.limitReadAt >= age) {
		g.readLimit()
		g.limitReadAt = at
	}
}

// speaker returns the thread whose ID goes on the process's records: the first, while it lives.
func (p *process) speaker() (speaker *thread) {
	if first := p.threads[p.pid]; first != nil {
		return first
	}
	for _, t := range p.threads {
		if speaker == nil || t.tid < speaker.tid {
			speaker = t
		}
	}
	return speaker
}
