// Package recorder drains the rings of traced processes into a trace file.
//
// Invariants:
//
//  1. One goroutine calls the methods of a Recorder. It hands finished
//     generations to a second, which reads debug information and writes, so
//     that neither holds up draining.
//  2. A pass first reads the clock (the cut), then admits new rings, then takes
//     the records stamped before the cut. Whatever caused such a record was
//     published before the cut, so no generation holds an effect without its cause.
//  3. A record that is published after a cut but stamped before it gets the
//     cut's time. Its thread was still inside the event then, so that is true,
//     and times never go back between generations.
//  4. Ticks become nanoseconds on the line between two cuts. The file therefore
//     follows the monotonic clock, and needs no calibration to be read.
//  5. When the writer is too far behind, passes drain nothing but the heartbeat
//     goes on. Programs then wait or drop, as the user chose, and memory is bounded.
//     A recorder inside the program lets it wait only so long: see backlog.go.
package recorder

import (
	"io"
	"slices"
	"time"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
)

const (
	// A generation ends with the pass in which it reaches either of these.
	generationBytes = 4 << 20
	generationAge   = time.Second

	// A writer that is idle gets what a generation has so far, as an instalment, after this
	// long. That and one more pass is the most that is lost if the recorder itself is killed.
	promptAge = 100 * time.Millisecond

	queuedGenerations = 64

	// MaxNotes is the most notes that a trace holds.
	MaxNotes = 100

	// IdlePoll is the usual time between passes. A probe wakes the recorder when
	// a ring is half full, so this can be long, and an idle recorder costs little.
	IdlePoll = 50 * time.Millisecond
)

// Totals sum up a recording.
type Totals struct {
	Events      uint64 // records of adapters that were written
	Lost        uint64
	Overwritten bool // a program wrote over a ring
}

// Recorder writes one trace.
type Recorder struct {
	limits    Limits
	sealBytes int
	sealAge   time.Duration

	clock  clock.Source
	origin int64        // the monotonic time at which the trace starts
	cut    clock.Sample // of the last pass, with its time in the trace
	scale  clock.Scale  // from the cut before that one to it
	beat   uint64

	processes   []*Process
	outside     *outside // nil without a sampler
	lastProcess uint32
	notes       []*definition
	notesSent   int           // how many of them are in a generation
	exit        []*definition // one, once it is known
	filters     []*definition
	flushIn     int // passes
	current     *generation
	promptSince int64  // when the writer last had everything
	passEvents  uint64 // how many the last pass took
	isThorough  bool   // passes are not to put off the sampler
	totals      Totals
	sent        Totals // of what the writer has

	backlog backlog
	writer  *writer
	queue   chan *generation
	written chan error
}

// New starts a trace on out, for probes that read the given clock. The trace's
// times count from origin, which must be before the first event.
func New(out io.Writer, source clock.Source, origin clock.Sample) *Recorder {
	watched := &output{to: out}
	r := &Recorder{
		clock: source, origin: origin.Nanos, cut: clock.Sample{Ticks: origin.Ticks}, current: new(generation),
		sealBytes: generationBytes, sealAge: generationAge, writer: &writer{out: watched, store: whole{watched}, queued: make(chan struct{}, 1)},
		queue: make(chan *generation, queuedGenerations), written: make(chan error, 1),
	}
	start := clock.WallTime(origin.Nanos)
	go func() { r.written <- r.writer.run(tracefile.AppendHeader(nil, start), r.queue) }()
	return r
}

// Follow also writes the trace to w, without limits, and ends a generation with every
// pass. It must be called before the first of those, and after Limit.
func (r *Recorder) Follow(w io.Writer) { r.writer.follower, r.sealAge = w, 0 }

// Totals returns the totals so far.
func (r *Recorder) Totals() Totals { return r.totals }

// now returns the time of the last cut in the trace.
func (r *Recorder) now() int64 { return r.cut.Nanos }

// Note stores a message for whoever reads the trace. It reports whether the
// message is new; past a limit, none is.
func (r *Recorder) Note(text string) bool {
	if len(r.notes) >= MaxNotes || slices.ContainsFunc(r.notes, func(d *definition) bool { return d.text == text }) {
		return false
	}
	r.notes = append(r.notes, &definition{kind: record.Note, text: text})
	return true
}

// Exit stores how the recorded command ended. signal is empty unless one ended it.
func (r *Recorder) Exit(status int, signal string) {
	r.exit = []*definition{{kind: record.Exit, id: uint32(status), text: signal}}
}

// Filtered stores, in every generation, what the user chose to record and to leave out.
func (r *Recorder) Filtered(only, exclude []string) {
	for _, name := range only {
		r.filters = append(r.filters, &definition{kind: record.Only, text: name})
	}
	for _, name := range exclude {
		r.filters = append(r.filters, &definition{kind: record.Exclude, text: name})
	}
}

// Flush has all that has been raised so far written out. Called during a pass, it
// needs the next one too, whose cut comes after the request.
func (r *Recorder) Flush() { r.flushIn = 2 }

// Pass drains the rings once. It calls admit for the processes, rings and
// modules that have been announced since the last pass. It reports whether a
// ring is so full that the next pass should follow at once.
func (r *Recorder) Pass(admit func()) (backlog bool) {
	cut := r.clock.Sample()
	admit()
	isBehind := r.checkBacklog(cut.Nanos)
	r.keepAlive()
	if isBehind {
		return false
	}
	if cut.Nanos -= r.origin; !r.drainInSteps(cut, false) {
		return true
	}
	backlog = r.drainRings(cut)
	if r.isOnlyForRoom() {
		return backlog
	}
	r.follow(false)
	r.flushIn = max(r.flushIn-1, -1)
	switch {
	case r.flushIn == 0 || r.isDue():
		r.seal(tracefile.Seal)
	case r.isAwaited() && r.limits.Last > 0: // that store moves only whole generations
		r.seal(tracefile.Seal)
	case r.isAwaited():
		r.sendInstalment()
	}
	return backlog || r.flushIn > 0
}

// isDue reports whether the current generation is large or old enough to end.
func (r *Recorder) isDue() bool {
	size := r.current.size
	for _, p := range r.processes {
		for _, l := range p.lanes {
			size += l.encoder.Size()
		}
	}
	age := time.Duration(r.now() - r.current.first)
	if r.holdsForSamples(size) {
		return size >= r.sealBytes || age >= longestGeneration
	}
	return size >= r.sealBytes || age >= r.sealAge
}

// isAwaited reports whether the writer is idle, and has had nothing for promptAge.
func (r *Recorder) isAwaited() bool {
	return time.Duration(r.now()-r.promptSince) >= promptAge && len(r.queue) == 0
}

func (r *Recorder) keepAlive() {
	r.beat++
	beat := r.beat
	if r.backlog.isBlocked {
		beat = ring.Blocked
	}
	for _, p := range r.processes {
		if p.hasProbe() {
			p.control.Beat(beat)
		}
	}
}

func (r *Recorder) drain(cut clock.Sample, isLast bool) {
	r.drainRings(cut)
	r.follow(isLast)
}

func (r *Recorder) drainRings(cut clock.Sample) (backlog bool) {
	r.scale, r.cut = clock.Between(r.cut, cut), cut
	before := r.totals.Events
	for _, p := range r.processes {
		backlog = p.drain() || backlog
	}
	r.passEvents = r.totals.Events - before
	return backlog
}

// follow brings the samples and the processes up to the rings.
func (r *Recorder) follow(isLast bool) {
	r.observe(isLast)
	r.finishEnded(func(*Process) bool { return true })
}

// finishEnded finishes the processes that have exited, if they are chosen.
func (r *Recorder) finishEnded(isChosen func(*Process) bool) {
	r.processes = slices.DeleteFunc(r.processes, func(p *Process) bool {
		if p.isTakenOver {
			return true
		}
		hasEnded := p.exited && isChosen(p)
		if hasEnded {
			p.finish()
		}
		return hasEnded
	})
}

// gather moves all that has been drained into the current generation, and if asked, the samples.
func (r *Recorder) gather(withSamples bool) {
	r.flushAll()
	if withSamples && r.outside != nil {
		r.gatherSamples()
		r.flushAll() // for the processes that only samples have made active
	}
	r.promptSince = r.now()
}

func (r *Recorder) flushAll() {
	for _, p := range r.processes {
		p.flush()
	}
}

// hasNews reports whether the writer lacks anything that has been gathered, apart from samples.
func (r *Recorder) hasNews() bool {
	return len(r.current.blocks) > 0 || len(r.current.definitions) > 0 || r.notesSent < len(r.notes)
}

// sendInstalment keeps the generation open, so its definitions need not be repeated.
func (r *Recorder) sendInstalment() {
	g := r.current
	r.gather(!r.samplesCanWait())
	g.chunks = r.takeChunks(r.readyChunks())
	if r.hasNews() || len(g.chunks) > 0 {
		r.current = &generation{number: g.number, first: g.first, size: g.size, isContinued: true}
		r.send(g, noSeal)
	} else if !g.isContinued {
		g.first = r.heldSince()
	}
}

func (r *Recorder) seal(seal tracefile.BlockType) {
	g := r.current
	r.gather(true)
	g.chunks = r.takeChunks(r.waitingChunks())
	isEmpty := !r.hasNews() && len(g.chunks) == 0 && !g.isContinued
	if seal == tracefile.Seal && isEmpty {
		g.first = r.heldSince()
		return
	}
	for _, p := range r.processes {
		clear(p.defined)
	}
	if r.outside != nil {
		r.outside.Repeat()
	}
	if r.limits.Last > 0 || r.limits.Size > 0 && seal == tracefile.FinalSeal { // the generations that had them may be dropped
		r.notesSent = 0
	}
	r.current = &generation{number: g.number + 1, first: r.now()}
	r.send(g, seal)
}

func (r *Recorder) send(g *generation, seal tracefile.BlockType) {
	g.own = slices.Concat(r.exit, r.filters, r.notes[r.notesSent:])
	r.notesSent = len(r.notes)
	g.events = r.totals.Events + r.totals.Lost - r.sent.Events - r.sent.Lost
	r.sent = r.totals
	g.seal, g.last = seal, r.now()
	g.sentAt = time.Now()
	r.writer.unwritten.add(g)
	r.queue <- g
	select {
	case r.writer.queued <- struct{}{}:
	default:
	}
}

// Close drains what is left and finishes the file. Probes that are still
// running stop recording. The error is the first that writing met.
func (r *Recorder) Close() error {
	for _, p := range r.processes {
		if p.hasProbe() {
			p.Exited()
		}
	}
	cut := r.clock.Sample()
	cut.Nanos -= r.origin
	r.drainInSteps(cut, true)
	r.drain(cut, true)
	r.seal(tracefile.FinalSeal)
	if r.outside != nil {
		r.outside.Close()
	}
	close(r.queue)
	return <-r.written
}

// Missed returns, after Close, how many events came when the file was already full.
func (r *Recorder) Missed() uint64 {
	if h, ok := r.writer.store.(*head); ok {
		return h.missed
	}
	return 0
}
