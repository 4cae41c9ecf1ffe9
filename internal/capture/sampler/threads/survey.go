package threads

// One visit to the threads of a process, without perf events.

import "slices"

// survey is what a visit found. It is gathered before any of it is recorded, so that it has one time.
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
	s.readCPU, s.readAt = s.cpuTime, l.kernel.now()
	v.record(s.readAt)
	clear(v.visits)
	l.pending = v.visits[:0]
}

func (v *survey) read(t *thread) {
	v.budget.spend(readCost)
	t.readAt = v.process.search.visitedAt
	r, ok := v.kernel.read(v.process.pid, t.tid)
	isAnother := t.started != 0 && r.started != t.started
	if !ok || isAnother {
		v.gone = append(v.gone, t)
		return
	}
	v.threads = r.threads
	v.explain(r.running - t.last.running)
	v.visits = append(v.visits, visit{thread: t, reading: r})
}

func (v *survey) isRead(t *thread) bool { return t.readAt == v.process.search.visitedAt }

func (v *survey) explain(cpuTime int64) {
	v.process.search.unexplained -= max(cpuTime, 0)
}

// list finds the threads that are new, and those that have gone in their sleep.
func (v *survey) list() {
	p := v.process
	ids := slices.Sorted(slices.Values(v.kernel.threads(p.pid)))
	v.budget.spend(readCost + int64(len(ids))*listingCost)
	for _, t := range p.threads {
		_, isListed := slices.BinarySearch(ids, t.tid)
		if !isListed && !v.isRead(t) { // a list can skip threads while others exit
			if _, exists := v.kernel.glance(p.pid, t.tid); !exists {
				t.readAt = p.search.visitedAt
				v.gone = append(v.gone, t)
			}
		}
	}
	found := 0
	for _, tid := range ids {
		if tid == p.pid || p.threads[tid] != nil {
			continue
		}
		t := v.add(p, tid, 0)
		p.search.changedAt = p.search.visitedAt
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

// record writes what was found in order of time: sleep that is now over, exits, and then the rest.
func (v *survey) record(at int64) {
	p, s := v.process, &v.process.search
	slices.SortFunc(v.gone, func(a, b *thread) int { return a.tid - b.tid })
	v.closeSleeping(v.gone)
	for i := range v.visits {
		if t := v.visits[i].thread; s.quietUntil-t.opened >= steadyPace {
			v.closeSleeping([]*thread{t})
		}
	}
	for _, t := range v.gone {
		v.end(t, p.lastRecord)
	}
	for i := range v.visits {
		if found := &v.visits[i]; found.thread.tid == p.pid {
			v.recordFirst(found, at)
		}
	}
	s.busy = s.busy[:0]
	for i := range v.visits {
		if found := &v.visits[i]; !found.thread.hasEnded {
			v.recordLive(found, at)
		}
	}
	if len(p.threads) == 0 {
		v.endProcess(p)
		return
	}
	v.reportQuota(p, at, routine)
}

// recordFirst notices what only a process's first thread shows: its exit, and a new program.
func (v *survey) recordFirst(found *visit, at int64) {
	p, s, t := v.process, &v.process.search, found.thread
	if found.hasExited {
		used := found.since(t.last)
		earliest := t.opened + t.owed.running + t.owed.queued + used.running + used.queued
		exit := max(min(earliest, at), p.lastRecord)
		v.apply(t, exit, &found.reading)
		v.end(t, exit)
		s.firstEnded = true
		return
	}
	if found.program == (program{}) {
		return
	}
	if s.program != (program{}) && s.program != found.program {
		v.emitEnd(t, p.lastRecord)
		v.config.Execed(p.lastRecord, p.pid)
		s.changedAt, p.quota.isWritten = at, false
	}
	s.program = found.program
}

func (v *survey) recordLive(found *visit, at int64) {
	t, s := found.thread, &v.process.search
	if t.opened == 0 {
		t.opened = v.birth(&found.reading, at)
	}
	hasRun := found.counters != t.last
	if hasRun || found.isRunnable || t.isBusy {
		v.apply(t, at, &found.reading)
	}
	t.isBusy = found.isRunnable || hasRun && t.isBusy
	if t.isBusy {
		s.busy = append(s.busy, t)
	}
	if hasRun {
		v.followChildren(t)
	}
}
