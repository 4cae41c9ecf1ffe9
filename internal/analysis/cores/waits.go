package cores

// Where a thread's waits for a CPU fell: in its work, in its waiting, or in a library call.

import (
	"time"

	"github.com/weft/weft/internal/analysis/series"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

// wakeUp is what the kernel may count as a wait when it wakes a thread on a CPU that is free.
const wakeUp = 20 * time.Microsecond

// A thread that seldom runs may wait long for its turn on a crowded machine. So no more than
// so many times its running is taken to be waiting in the midst of computing.
const mostWaitPerRun = 3

// state is what a thread is doing, as far as its spans say.
type state uint8

const (
	busy state = iota
	calling
	waiting
	states
)

func (t *thread) state() state {
	if t.track == nil || t.track.Last == nil {
		return busy
	}
	switch s := t.track.Last; {
	case s.Class.Role.IsLibraryCall():
		return calling
	case s.Use() == traits.Work, s.Use() == traits.Overhead:
		return busy
	default:
		return waiting
	}
}

// recent is what has been seen of a thread since its last totals.
type recent struct {
	placed  [states]time.Duration
	blocked [states]time.Duration
	wakeUps [states]int
	// These are of all the time that switches have told of, in the window or not.
	preempted, off told

	samples, computing, besideSerial int
	// These are the times of the first and the last sample that counts in besideSerial.
	first, last time.Duration
}

// told is some time, and the part of it that is known to be in the window.
type told struct{ all, inWindow time.Duration }

func (t *told) add(s, inWindow stretch) {
	t.all += s.length()
	t.inWindow += inWindow.length()
}

// partOf returns as much of a total as falls to a stretch in the window. Only what was not told is spread evenly.
func (t told) partOf(total time.Duration, s stretch) time.Duration {
	if t.all > total {
		return series.Part(total, t.inWindow, t.all)
	}
	return t.inWindow + s.part(total-t.all)
}

func (r *recent) addSample(at time.Duration, spins, besideTeam bool) {
	r.samples++
	if spins {
		return
	}
	r.computing++
	if besideTeam {
		return
	}
	if r.besideSerial == 0 {
		r.first = at
	}
	r.last = at
	r.besideSerial++
}

func (m *Meter) observeOff(t *thread, o *stream.Occurrence) {
	whole := stretchOf(o.Time, samples.Duration(o.Attrs, samples.KeyDuration))
	unaccounted := whole.within(t.accounted, whole.to)
	t.recent.off.add(unaccounted, m.inWindow(unaccounted))
	if samples.IsSet(o.Attrs, samples.KeyPreempted) {
		t.recent.preempted.add(unaccounted, m.inWindow(unaccounted))
	}

	off := m.inWindow(whole)
	k, doing := t.track, t.state()
	switch { // what came before the thread's last event was in other spans, and stays unplaced
	case k != nil && doing == busy:
		off = off.within(k.Latest(), off.to)
	case k != nil:
		off = off.within(k.Last.Begin, off.to)
	}
	if off.length() == 0 {
		return
	}
	if doing == busy {
		m.placeOff(t, off.length())
	}
	if !samples.IsSet(o.Attrs, samples.KeyPreempted) {
		t.recent.blocked[doing] += off.length()
		t.recent.wakeUps[doing]++
		return
	}
	t.recent.placed[doing] += off.within(m.table.Hold(t.accounted), off.to).length()
	if doing == calling {
		t.queuedInCalls += m.inJob(off).length()
		return
	}
	if doing == busy && (k == nil || !m.runtimes.IsInTeam(k)) {
		off.addTo(&t.placedAlone, off.whole)
	}
	if k != nil {
		spans.AddQueued(k, off.length())
		m.onQueued(k, off.from, off.to)
	}
}

// trackTimes is a track's running totals, with its waits for a CPU.
type trackTimes struct{ busy, inCalls time.Duration }

// timesAt does not advance the track, since that would make its process seem to last longer.
func (t *thread) timesAt(now time.Duration) trackTimes {
	k := t.track
	times := trackTimes{k.Busy() + k.QueuedBusy, k.InCalls}
	since := max(0, now-k.Latest())
	switch t.state() {
	case busy:
		times.busy += since
	case calling:
		times.inCalls += k.Last.Self + since
	}
	return times
}

// interval is a thread's totals within the window, and how its spans split that time.
type interval struct {
	samples.Usage
	trackTimes
	placed time.Duration
}

// waitingRunnable returns for how long the thread spun in waits and calls, or waited there for a CPU.
func (v *interval) waitingRunnable(r *recent) time.Duration {
	blocked := max(0, v.Blocked()-r.blocked[busy])
	return min(max(0, v.Interval-v.busy-blocked), v.Running+v.Queued)
}

// Share is how much of a thread's busy time was unplaced waits for a CPU.
type Share struct {
	// Busy leaves out the placed waits.
	Busy time.Duration
	// Least takes as many of them as can be to have been in its waiting. Likely takes them to have been spread evenly.
	Least, Likely time.Duration
	// Unplaced is all of them, wherever they were. Runnable is the time in which it ran or waited for a CPU.
	Unplaced, Runnable time.Duration
	// Running is part of that.
	Running time.Duration
	// AfterWaking is the part of Unplaced that is known to have followed a wake-up.
	AfterWaking time.Duration
}

func (s *Share) add(more Share) {
	s.Busy += more.Busy
	s.Least += more.Least
	s.Likely += more.Likely
	s.Unplaced += more.Unplaced
	s.Runnable += more.Runnable
	s.Running += more.Running
	s.AfterWaking += more.AfterWaking
}

func (v *interval) share(r *recent) Share {
	wakeUps := time.Duration(v.Switches)
	if v.HasSwitches {
		wakeUps = time.Duration(r.wakeUps[busy] + r.wakeUps[calling] + r.wakeUps[waiting])
	}
	s := Share{
		Busy: max(0, v.busy-r.placed[busy]), Unplaced: max(0, v.Queued-v.placed-wakeUps*wakeUp),
		Runnable: v.Running + v.Queued, Running: v.Running,
	}
	if v.HasSwitches {
		s.AfterWaking = s.Unplaced
		s.Likely = min(series.Part(s.Unplaced, time.Duration(r.wakeUps[busy]), wakeUps), r.blocked[busy])
		s.Least = min(max(0, s.Unplaced-r.blocked[calling]-r.blocked[waiting]), s.Likely)
		return s
	}
	waitingRunnable := v.waitingRunnable(r)
	s.Likely = min(series.Part(s.Unplaced, s.Runnable-waitingRunnable, s.Runnable), s.Busy)
	s.Least = min(max(0, s.Unplaced-waitingRunnable), s.Likely)
	return s
}

// placeOngoing takes an interval's time in waits for a CPU. What was neither told nor can have followed
// a wake-up is of a wait that has yet to end.
func (t *thread) placeOngoing(queued time.Duration) {
	r := &t.recent
	r.placed[t.state()] += max(0, queued-total(r.placed)-total(r.blocked))
}

func total(byState [states]time.Duration) time.Duration {
	return byState[busy] + byState[calling] + byState[waiting]
}

func (t *thread) intervalOf(u samples.Usage, s stretch) interval {
	v := interval{Usage: u}
	v.Interval = s.length()
	off := t.recent.off.partOf(max(0, s.whole-u.Running), s)
	v.Running = min(max(0, v.Interval-off), v.Interval)
	v.Queued = min(max(0, t.recent.preempted.partOf(u.Queued, s)), v.Interval-v.Running)
	v.System = min(max(0, series.Part(u.System, v.Running, min(u.Running, s.whole))), v.Running)
	v.MinorFaults = s.count(u.MinorFaults)
	v.MajorFaults = s.count(u.MajorFaults)
	v.Switches = s.count(u.Switches)
	if v.HasSwitches {
		t.placeOngoing(v.Queued)
	}
	v.placed = total(t.recent.placed)
	v.busy = v.Interval
	if t.track != nil {
		now := t.timesAt(s.to)
		v.busy = min(max(0, now.busy-t.mark.busy), v.Interval)
		v.inCalls = min(max(0, now.inCalls-t.mark.inCalls), v.Interval-v.busy)
		t.mark = now
	}
	return v
}

func (m *Meter) observeUsage(t *thread, end time.Duration, u samples.Usage) {
	whole := stretchOf(end, u.Interval)
	s := m.inWindow(whole)
	if s.length() > 0 {
		v := t.intervalOf(u, s)
		s.whole = s.length()
		m.addInterval(t, &v, s)
	}
	t.recent = recent{}
	t.accounted = end
}

func (m *Meter) addInterval(t *thread, v *interval, s stretch) {
	r := &t.recent
	t.addTotals(v)
	m.ended.cover(s)
	if r.samples > 0 {
		t.computing = float64(r.computing) / float64(r.samples)
		t.besideSerial = float64(r.besideSerial) / float64(r.samples)
		if !t.wasSampled { // until now, all was taken for work
			t.worked = scale(t.worked, t.computing)
		}
		t.wasSampled = true
	}
	share, waitingRunnable := v.share(r), v.waitingRunnable(r)
	t.add(share)
	t.addWork(scale(share.Runnable, t.computing), s)
	s.addTo(&t.unplaced, share.Unplaced)
	m.ended.longestUnplaced = max(m.ended.longestUnplaced, share.Unplaced)
	if share.Unplaced >= leastShown {
		m.ended.blur = max(m.ended.blur, v.Interval)
	}

	queued := r.placed[busy] + share.Likely
	ran := min(max(0, v.Running+v.Queued-waitingRunnable-queued), v.Running)
	system := max(0, v.System-(v.Running-ran))
	t.addBeside(ran+min(queued, mostWaitPerRun*ran), s)
	if t.track == nil { // or else its spans say when it waits
		ran, queued, system = scale(ran, t.computing), scale(queued, t.computing), scale(system, t.computing)
	}
	m.addKernelTime(t, v, s, system)

	job := m.inJob(s)
	job.addTo(&t.ran, ran)
	job.addTo(&t.wanted, ran+queued)
	t.queuedInCalls += job.part(series.Part(share.Unplaced-share.Likely, v.inCalls, v.Interval-v.busy))
	m.addDemand(t.cpus, job, v)
}

func scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }

func (t *thread) addWork(work time.Duration, s stretch) {
	t.worked += work
	switch k := t.track; {
	case k == nil:
		t.beforeSpans += work
	case k.Latest() > s.from || k.Last != nil:
		t.afterSpans = 0
	default:
		t.afterSpans += work
		t.lastSpan = k.Latest()
	}
}

// workOutsideSpans returns what a thread that has a track did before its first span and after its last.
func (t *thread) workOutsideSpans(table *spans.Table) (work time.Duration) {
	if table.Startup(t.track) == 0 { // or else that is counted already
		work = t.beforeSpans
	}
	if t.lastSpan == t.track.Latest() {
		work += t.afterSpans
	}
	return work
}

func (t *thread) addTotals(v *interval) {
	t.covered += v.Interval
	t.total.Running += v.Running
	t.total.Queued += v.Queued
	t.total.Blocked += v.Blocked()
	t.total.System += v.System
	t.total.MinorFaults += v.MinorFaults
	t.total.MajorFaults += v.MajorFaults
	t.total.Switches += v.Switches
}

// addLastStretch takes the time between a thread's last totals and its exit, which only switches tell of.
// Code that ran meanwhile is not known to have run alone, so the thread is taken to have gone on as before.
func (m *Meter) addLastStretch(t *thread, exit time.Duration) {
	const longest = 500 * time.Millisecond // more than lies between two readings of a busy thread
	s := m.inWindow(stretchOf(exit, exit-t.accounted).within(0, t.accounted+longest))
	if s.length() > 0 {
		t.beside.Add(s.from, s.to, scale(s.length(), t.lastBeside))
	}
}

// addBeside puts a thread's computing around its samples, if it has any.
func (t *thread) addBeside(computed time.Duration, s stretch) {
	computed = scale(computed, t.besideSerial)
	t.lastBeside = float64(computed) / float64(s.length())
	if r := &t.recent; r.besideSerial > 0 {
		margin := max(0, computed-(r.last-r.first)) / 2
		from := min(max(r.first-margin, s.from), s.to-computed)
		s.to = min(max(r.last+margin, from+computed), s.to)
		s.from = from
	}
	t.beside.Add(s.from, s.to, computed)
}
