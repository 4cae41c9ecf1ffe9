package threads

// Without perf events, nothing says which threads and processes there are, or which have run.
// One call gives the CPU time of a whole process, though. While it stands still, nothing is read.
// While the busy threads account for it, the sleeping ones are not. Only a thread that has run
// can have new children.

import "slices"

const (
	// A sleeping process is asked for its CPU time less often if there are many, or it has many threads.
	pacePerProcess = millisecond
	pacePerThread  = 200 * microsecond

	// alwaysRead is how many of a process's threads are looked at in each visit, whatever the budget.
	alwaysRead = 8
	// mostNewThreads are read when they are found. Others wait for a sweep.
	mostNewThreads = 128
)

// searchState is of a process that is followed through /proc.
type searchState struct {
	parent    *process
	program   program
	visitedAt int64
	changedAt int64 // when it last got a thread or a program, or lost a child
	hasEnded  bool  // but its parent may not have waited for it yet

	busy       []*thread // read at each visit
	firstEnded bool      // its first thread is still listed after that
	cpuTime    int64     // at the last visit
	readCPU    int64     // at the last visit that read threads
	readAt     int64

	unexplained int64     // CPU time that no reading accounts for
	sweep       []*thread // the sleeping threads that are yet to be asked about that
	sweptFor    int64     // how much of it is from before the sweep, and so of dead threads if none has it
	quietUntil  int64     // no sleeping thread had run by then
}

// Follow adds a process that started at that time, for a Ledger without perf events. It
// does nothing if the process is known.
func (l *Ledger) Follow(at int64, pid int) {
	if l.processes[pid] != nil || l.config.Sampled {
		return
	}
	if l.origin == 0 {
		l.origin = at
	}
	l.follow(at, pid, nil)
}

func (l *Ledger) follow(born int64, pid int, parent *process) {
	p := l.process(pid)
	p.lastRecord = born
	p.search = searchState{parent: parent, changedAt: born}
	first := l.add(p, pid, born)
	first.isBusy = true
	p.search.busy = []*thread{first}
	l.followed = append(l.followed, p)
	parentID := 0
	if parent != nil {
		parentID = parent.pid
	}
	l.config.Started(born, pid, parentID)
}

func (l *Ledger) search(clock int64) (next int64) {
	for i := 0; i < len(l.followed); i++ { // a visit may add children
		p := l.followed[i]
		if isDue(p.search.visitedAt, l.processPace(p), clock) {
			l.visitProcess(p, routine)
		}
	}
	l.followed = slices.DeleteFunc(l.followed, func(p *process) bool { return l.processes[p.pid] != p })
	next = clock + steadyPace
	for _, p := range l.followed {
		next = min(next, max(p.search.visitedAt+l.processPace(p), clock+shortestPace))
	}
	if next < clock+steadyPace/2 {
		l.budget.spend(wakeCost)
	}
	return next
}

func (l *Ledger) processPace(p *process) int64 {
	s := &p.search
	pace := l.budget.pace(s.visitedAt - s.changedAt)
	if len(s.busy) == 0 {
		pace = max(pace, int64(len(l.followed))*pacePerProcess)
	}
	return max(pace, int64(len(p.threads))*pacePerThread)
}

func (l *Ledger) closeFollowed() {
	for i := 0; i < len(l.followed); i++ {
		l.visitProcess(l.followed[i], final)
	}
	l.followed = nil
}

func (l *Ledger) visitProcess(p *process, when occasion) {
	s := &p.search
	asked := l.kernel.now()
	s.visitedAt = asked
	cpuTime, exists := l.kernel.cpuTime(p.pid)
	if !exists {
		l.endProcess(p)
		delete(l.processes, p.pid)
		return
	}
	if s.hasEnded {
		return
	}
	l.budget.earn(max(cpuTime-s.cpuTime, 0))
	s.unexplained += cpuTime - s.cpuTime
	s.cpuTime = cpuTime

	isAsleep := len(s.busy) == 0 && s.unexplained <= 0
	if !isAsleep && (when == final || l.canAffordProcess(p, asked)) {
		l.readProcess(p, when)
		asked = max(asked, p.lastRecord)
	}
	if s.unexplained <= 0 {
		s.quietUntil = asked
	}
	if when == final {
		l.closeSleeping(p.sortedThreads())
		l.reportQuota(p, p.lastRecord, final)
	}
}

// canAffordProcess lets a process that has many busy threads pay for them itself, when the budget is spent.
func (l *Ledger) canAffordProcess(p *process, now int64) bool {
	s := &p.search
	earned := (s.cpuTime-s.readCPU)/l.budget.divisor + (now-s.readAt)/wallDivisor
	return l.budget.hasFunds() || earned >= int64(len(s.busy))*readCost
}

// closeSleeping ends the intervals of those threads that are known to have slept since their last.
func (l *Ledger) closeSleeping(threads []*thread) {
	for _, t := range threads {
		p := t.process
		if until := p.search.quietUntil; t.isDescribed && !t.isBusy && until >= p.lastRecord {
			l.report(t, until, counters{}, l.flags())
		}
	}
}

func (l *Ledger) endProcess(p *process) {
	s := &p.search
	if s.hasEnded {
		return
	}
	threads := p.sortedThreads()
	l.closeSleeping(threads)
	at := max(p.lastRecord, s.quietUntil)
	for _, t := range threads {
		l.end(t, at)
	}
	s.hasEnded = true
	s.busy, s.sweep = nil, nil
	if s.parent != nil { // a shell now starts the next
		s.parent.search.changedAt = s.visitedAt
	}
	s.parent = nil
	l.config.Ended(at, p.pid)
}

// birth is the latest time at which a thread can have started.
func (l *Ledger) birth(r *reading, readAt int64) int64 {
	return max(min(l.kernel.bootTime()+r.started, readAt-r.running-r.queued), l.origin)
}

func (l *Ledger) followChildren(t *thread) {
	l.budget.spend(glanceCost)
	for _, pid := range slices.Clone(l.kernel.children(t.process.pid, t.tid)) {
		if l.processes[pid] != nil {
			continue
		}
		l.budget.spend(readCost)
		if r, ok := l.kernel.read(pid, pid); ok {
			l.follow(l.birth(&r, l.kernel.now()), pid, t.process)
		}
	}
}
