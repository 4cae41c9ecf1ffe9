package threads

// Without perf events, nothing says which threads and processes there are, or which have run.
// One call gives the CPU time of a whole process, though. While it stands still, nothing is read.
// While the busy threads account for it, the sleeping ones are not. Only a thread that has run
// can have new children.
//
// Readings are a little later than the time that their records get. What that adds is carried over.

import "slices"

const (
	// A sleeping process is asked for its CPU time less often if there are many, or it has many threads.
	pacePerProcess = millisecond
	pacePerThread  = 200 * microsecond

	// Sleep is recorded this often for each thread that there is, at most.
	sleepPacePerThread = 10 * millisecond

	// alwaysRead is how many of a process's threads are looked at in each visit, whatever the budget.
	alwaysRead = 8
	// mostNewThreads are read when they are found. Others wait for a sweep.
	mostNewThreads = 128
)

// bornUnknown is the start of a thread until it is first read.
const bornUnknown = 0

// searchState is of a process that is followed through /proc.
type searchState struct {
	parent    *process
	program   program
	visits    int
	visitedAt int64
	aliveAt   int64 // at the visit before that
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
	sleepAt     int64     // when the intervals of sleeping threads were last looked at
}

// Follow adds a process for a Ledger without perf events, unless it is known. None
// started before the time that is given for the first.
func (l *Ledger) Follow(at int64, pid int) {
	if l.processes[pid] != nil || l.config.Sampled {
		return
	}
	l.Advance(at)
	if l.origin == 0 {
		l.origin = at
	}
	l.follow(pid, nil)
	l.nextPoll = l.now
}

func (l *Ledger) follow(pid int, parent *process) {
	p := l.process(pid)
	p.search = searchState{parent: parent, changedAt: l.now}
	first := l.add(p, pid, bornUnknown)
	first.isBusy = true
	p.search.busy = []*thread{first}
	l.followed = append(l.followed, p)
	parentID := 0
	if parent != nil {
		parentID = parent.pid
	}
	l.config.Started(l.now, pid, parentID)
}

func (l *Ledger) search() (next int64) {
	for i := 0; i < len(l.followed); i++ { // a visit may add children
		p := l.followed[i]
		if isDue(p.search.visitedAt, l.processPace(p), l.now) {
			l.visitProcess(p, routine)
		}
	}
	l.followed = slices.DeleteFunc(l.followed, func(p *process) bool { return l.processes[p.pid] != p })
	next = l.now + steadyPace
	for _, p := range l.followed {
		next = min(next, nextLook(p.search.visitedAt, l.processPace(p), l.now))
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
	s.visits++
	s.aliveAt, s.visitedAt = s.visitedAt, l.now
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
	if !isAsleep && (when == final || l.canAffordProcess(p)) {
		l.readProcess(p, when)
	}
	if s.unexplained <= 0 {
		l.recordSleep(p, when)
	}
	if when == final {
		l.reportQuota(p, l.now, final)
	}
}

// canAffordProcess lets a process that has many busy threads pay for them itself, when the budget is spent.
func (l *Ledger) canAffordProcess(p *process) bool {
	s := &p.search
	earned := (s.cpuTime-s.readCPU)/l.budget.divisor + (l.now-s.readAt)/wallDivisor
	return l.budget.hasFunds() || earned >= int64(len(s.busy))*readCost
}

// recordSleep is for a process whose sleeping threads are known not to have run. The
// longer one has slept, the longer are its intervals.
func (l *Ledger) recordSleep(p *process, when occasion) {
	if when == routine && l.now-p.search.sleepAt < int64(len(l.threads))*sleepPacePerThread {
		return
	}
	p.search.sleepAt = l.now
	for _, t := range p.sortedThreads() {
		isLongEnough := when == final || l.now-t.opened >= (t.opened-t.readAt)/paceDivisor
		if t.isDescribed && !t.isBusy && isLongEnough {
			l.report(t, l.now, counters{}, l.flags())
		}
	}
}

func (l *Ledger) endProcess(p *process) {
	s := &p.search
	if s.hasEnded {
		return
	}
	for _, t := range p.sortedThreads() {
		l.end(t, l.now)
	}
	s.hasEnded = true
	s.busy, s.sweep = nil, nil
	if s.parent != nil { // a shell now starts the next
		s.parent.search.changedAt = l.now
	}
	s.parent = nil
	l.config.Ended(l.now, p.pid)
}

func (l *Ledger) followChildren(t *thread) {
	l.budget.spend(glanceCost)
	for _, pid := range l.kernel.children(t.process.pid, t.tid) {
		if l.processes[pid] == nil {
			l.follow(pid, t.process)
		}
	}
}
