package threads

// One visit to the threads of a process, without perf events.

import "slices"

// survey is what a visit found. It is gathered before any of it is recorded.
type survey struct {
	*Ledger
	process *process
	visits  []visit
	gone    []*thread
	threads int // as the kernel counts them
}

func (l *Ledger) readProcess(p *process, when occasion) {
	s := &p.search
	v := survey{Ledger: l, process: p, visits: l.pending[:0]}
	for _, t := range s.busy {
		v.read(t)
	}
	if first := p.threads[p.pid]; first != nil && !first.isBusy && s.unexplained > 0 {
		v.read(first) // the likeliest to have woken
	}
	listed := len(p.threads)
	if s.firstEnded {
		listed++
	}
	startsSweep := s.unexplained > 0 && len(s.sweep) == 0
	mayAffordList := l.budget.hasFunds() || listed <= mostNewThreads
	if mayAffordList && (v.threads != listed || len(v.gone) > 0 || startsSweep) {
		v.list()
	}
	v.sweep(when)
	s.readCPU, s.readAt = s.cpuTime, l.now
	v.record()
	clear(v.visits)
	l.pending = v.visits[:0]
}

func (v *survey) read(t *thread) {
	v.budget.spend(readCost)
	t.visit = v.process.search.visits
	r, ok := v.kernel.read(v.process.pid, t.tid)
	isAnother := t.started != 0 && r.started != t.started
	if !ok || isAnother {
		v.gone = append(v.gone, t)
		return
	}
	v.threads = r.threads
	v.process.search.unexplained -= max(r.running-t.last.running, 0)
	v.visits = append(v.visits, visit{thread: t, reading: r})
}

func (v *survey) isRead(t *thread) bool { return t.visit == v.process.search.visits }

// list finds the threads that are new, and those that have gone in their sleep.
func (v *survey) list() {
	p := v.process
	ids := slices.Sorted(slices.Values(v.kernel.threads(p.pid)))
	v.budget.spend(readCost + int64(len(ids))*listingCost)
	for _, t := range p.threads {
		_, isListed := slices.BinarySearch(ids, t.tid)
		if !isListed && !v.isRead(t) { // a list can skip threads while others exit
			if _, exists := v.kernel.glance(p.pid, t.tid); !exists {
				t.visit = p.search.visits
				v.gone = append(v.gone, t)
			}
		}
	}
	found := 0
	for _, tid := range ids {
		if tid == p.pid || p.threads[tid] != nil {
			continue
		}
		t := v.add(p, tid, bornUnknown)
		p.search.changedAt = v.now
		found++
		if found <= mostNewThreads {
			v.read(t)
		}
	}
}

// sweep looks among the sleeping threads for CPU time that the busy ones do not account for.
func (v *survey) sweep(when occasion) {
	p, s := v.process, &v.process.search
	if s.unexplained > 0 && (len(s.sweep) == 0 || when == final) {
		s.sweep, s.sweptFor = p.sortedThreads(), s.unexplained
	}
	for looks := 0; len(s.sweep) > 0 && s.unexplained > 0; s.sweep = s.sweep[1:] {
		t := s.sweep[0]
		if t.hasEnded || v.isRead(t) {
			continue
		}
		if when == routine && looks >= alwaysRead && !v.budget.hasFunds() {
			return
		}
		looks++
		v.budget.spend(glanceCost)
		if running, ok := v.kernel.glance(p.pid, t.tid); !ok || running != t.last.running {
			before := s.unexplained
			v.read(t)
			s.sweptFor -= before - s.unexplained
		}
	}
	s.unexplained -= clamp(s.sweptFor, s.unexplained)
	s.sweep, s.sweptFor = nil, 0
}

func (v *survey) record() {
	p, s := v.process, &v.process.search
	slices.SortFunc(v.gone, func(a, b *thread) int { return a.tid - b.tid })
	for _, t := range v.gone {
		v.end(t, v.now)
	}
	s.busy = s.busy[:0]
	for i := range v.visits {
		found := &v.visits[i]
		if t := found.thread; t.opened == bornUnknown {
			t.opened = v.latestBirth(&found.reading)
		}
		if found.thread.tid == p.pid {
			v.noticeExec(found)
		}
	}
	for i := range v.visits {
		if found := &v.visits[i]; found.hasExited && found.thread.tid == p.pid {
			v.recordZombie(found)
		} else {
			v.recordLive(found)
		}
	}
	if len(p.threads) == 0 {
		v.endProcess(p)
		return
	}
	v.reportQuota(p, v.now, routine)
}

func (v *survey) latestBirth(r *reading) int64 {
	born := min(v.kernel.bootTime()+r.started, v.now-r.running-r.queued)
	return min(max(born, v.origin), v.now)
}

// noticeExec gives the open interval to the new program, which is likely to have had most of it.
func (v *survey) noticeExec(first *visit) {
	p, s := v.process, &v.process.search
	if first.program == (program{}) {
		return
	}
	if s.program != (program{}) && s.program != first.program {
		v.emitEnd(first.thread, v.now)
		v.config.Execed(v.now, p.pid)
		s.changedAt, p.quota.isWritten = v.now, false
	}
	s.program = first.program
}

// recordZombie makes the last interval only as long as the thread is known to have lived.
func (v *survey) recordZombie(first *visit) {
	t, s := first.thread, &v.process.search
	used := first.since(t.last)
	used.add(t.owed)
	earliestExit := max(t.opened+used.running+used.queued, s.aliveAt)
	t.opened += max(v.now-earliestExit, 0)
	v.apply(t, v.now, &first.reading)
	v.reportQuota(v.process, v.now, routine)
	v.end(t, v.now)
	s.firstEnded = true
}

func (v *survey) recordLive(found *visit) {
	t, s := found.thread, &v.process.search
	hasRun := found.counters != t.last
	if hasRun || found.isRunnable || t.isBusy {
		v.apply(t, v.now, &found.reading)
		t.readAt = v.now
	}
	t.isBusy = found.isRunnable || hasRun && t.isBusy
	if t.isBusy {
		s.busy = append(s.busy, t)
	}
	if hasRun {
		v.followChildren(t)
	}
}
