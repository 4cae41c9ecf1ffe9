// Package recording records programs into trace files, and replays those into
// a framework, where ordinary subscribers hear them.
package recording

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

// Stream is the name of the stream on which a replay says where a track was
// disturbed, or lacks its start. Its notifications have the type [stream.Diagnostics]. An
// undisturbed trace has none.
const Stream = "weft"

var vendor = stream.Must(stream.NewVendor(Stream))

// The kinds and keys of [Stream].
var (
	// Lost marks where KeyCount records were dropped.
	Lost = stream.Must(vendor.Kind("lost"))
	// Stall marks the end of a wait of KeyDuration for room in a full buffer.
	Stall = stream.Must(vendor.Kind("stall"))
	// Damage marks where an unknown number of records are missing.
	Damage = stream.Must(vendor.Kind("damage"))
	// Resume marks where a trace that holds only the end of a run takes up a track that began before.
	Resume = stream.Must(vendor.Kind("resume"))

	// KeyCount and KeyDuration hold ints; the second, nanoseconds.
	KeyCount    = metadata.NewKey("count")
	KeyDuration = metadata.NewKey("duration_ns")
)

// Summary is what a replay learns of a trace as a whole.
type Summary struct {
	// Complete is false if a file is cut or damaged. Notes then say how.
	Complete bool
	// Unfinished is true if a recording ended while a traced process still ran, as at Options.MaxSize.
	Unfinished bool
	// Skipped is how much of the run came before Start, if the trace holds only its end, as
	// with Options.Last. Of several files, it is the most.
	Skipped time.Duration
	// Discarded counts the events that Options.MaxSize or Options.Last kept out of the trace.
	Discarded uint64
	// Exit is how the recorded command ended, or nil if the trace does not say. Of
	// several files, it is the first that is a failure, if any is.
	Exit *Exit
	// Lost counts the records that probes dropped.
	Lost uint64
	// Notifications counts what was replayed, whether or not anyone listened.
	Notifications uint64
	// Start is the moment that times count from, by the clock of the earliest file's host.
	Start time.Time
	// Wall is the time from the start of the trace to its end.
	Wall time.Duration
	// Stalled adds up the time that threads waited for the recorder.
	Stalled time.Duration
	// Only and Exclude are the filters that the trace was recorded with.
	Only, Exclude []string
	// Ranks are those of the job that [ReplayOptions] chose, in order, or nil if there was no choice.
	Ranks []RankRange
	// Notes are for the user, and may hold any text from the traced program.
	Notes []string
}

// Exit is how a command ended.
type Exit struct {
	// Status is its exit status, or 128+N if signal N ended it.
	Status int `json:"status"`
	// Signal is then the name of that, such as "SIGSEGV".
	Signal string `json:"signal,omitempty"`
}

// String returns words such as "status 139 (SIGSEGV)".
func (e Exit) String() string {
	if e.Signal == "" {
		return fmt.Sprint("status ", e.Status)
	}
	return fmt.Sprintf("status %d (%s)", e.Status, e.Signal)
}

// RankRange is the ranks from First to Last.
type RankRange struct{ First, Last int }

// Replay notifies the subscribers of f of everything in the trace files, on the
// calling goroutine. A folder stands for the files in and below it whose names end
// in .weft. Files are read in parallel and replayed one after another, each in order
// of time, and all times count from the start of the earliest.
//
// A file that is cut or damaged is no error, nor is one in a folder that cannot be read:
// what is whole is replayed, and the summary says so. Nothing is replayed unless every
// file that is named is a trace. If a job has just been killed, Replay waits up to ten
// seconds for its recorders to finish their files.
func Replay(f *xpti.Framework, paths ...string) (Summary, error) {
	return ReplayWith(f, ReplayOptions{}, paths...)
}

// ReplayOptions change a replay. The zero value changes nothing.
type ReplayOptions struct {
	// Ranks, if set, chooses the processes to replay. One with no rank is then left out.
	Ranks func(rank int) bool
	// Progress, if set, is told from time to time, on the calling goroutine, how many
	// bytes have been read, and how many there are, or -1 if one of the files is a pipe.
	Progress func(read, size int64)
}

// ReplayWith is [Replay] with options.
func ReplayWith(f *xpti.Framework, options ReplayOptions, paths ...string) (Summary, error) {
	var read atomic.Int64
	sources, unreadable, err := surveyAll(paths, &read)
	var start time.Time
	var size int64
	for _, s := range sources {
		defer s.close()
		if start.IsZero() || !s.start.IsZero() && s.start.Before(start) {
			start = s.start
		}
		if size += s.size; s.size < 0 {
			size = math.MinInt64
		}
	}
	if err != nil {
		return Summary{}, err
	}
	read.Store(0)

	r := newReplay(f)
	r.summary.Start, r.chosen = start, options.Ranks
	for _, note := range unreadable {
		r.summary.Complete = false
		r.note(note)
	}
	if options.Progress != nil {
		r.progress = func() { options.Progress(read.Load(), max(size, -1)) }
	}
	if len(sources) == 1 { // handing its records over would cost about what it saves
		err = r.playAlone(sources[0])
	} else {
		err = readAhead(sources, func(s *source, read func(tracefile.Visitor) outcome) error {
			return s.failure(r.play(s.path, s.start, read))
		})
	}
	if err == nil && r.anyLeftOut && !r.anyChosen {
		err = errors.New("no process in these traces has a rank that was asked for")
	}
	return r.finish(), err
}

// replay is one or more traces on their way into a framework.
type replay struct {
	shared                adapter.Replay
	summary               Summary
	progress              func()              // may be nil
	chosen                func(rank int) bool // may be nil
	anyChosen, anyLeftOut bool                // of the processes, by rank
	ranks                 map[int]struct{}
	jobSize               int
	noted                 map[string]bool
	deaths                deaths
	rankLimit             int // no job in the traces has a rank from this on
}

func newReplay(f *xpti.Framework) *replay {
	r := &replay{summary: Summary{Complete: true}, ranks: make(map[int]struct{}), noted: make(map[string]bool), deaths: make(deaths)}
	r.shared = adapter.Replay{Streams: f.Streams(), Payloads: f.Payloads(), Note: r.note}
	return r
}

func (r *replay) note(text string) {
	if !r.noted[text] {
		r.noted[text], r.summary.Notes = true, append(r.summary.Notes, text)
	}
}

func (r *replay) playAlone(s *source) error {
	if err := s.open(); err != nil {
		return s.failure(err)
	}
	return s.failure(r.play(s.path, s.start, func(v tracefile.Visitor) outcome { return readAll(s.reader, v) }))
}

// play replays one trace, whose own times count from start.
func (r *replay) play(name string, start time.Time, read func(tracefile.Visitor) outcome) (err error) {
	defer adapter.CatchLimit(&err)
	p := &player{
		shared: &r.shared, summary: &r.summary, progress: r.progress, chosen: r.chosen,
		processes: make(map[uint32]*process), ranks: make(map[int]int),
	}
	if !start.IsZero() {
		p.offset = start.Sub(r.summary.Start)
	}
	r.shared.Began = p.offset
	result := read(p)
	p.finish(result.end)
	if r.anyLeftOut = r.anyLeftOut || p.anyLeftOut; p.anyLeftOut && !p.anyChosen { // nothing about the file matters
		return result.err
	}
	r.anyChosen = r.anyChosen || p.anyChosen
	r.addRanks(p.ranks)
	r.summary.Wall = max(r.summary.Wall, r.shared.Now)
	r.addEnding(name, p, result)
	if result.damage != "" {
		r.summary.Complete = false
		r.note(name + ": " + result.damage)
	}
	return result.err
}

// addEnding takes what a file says of how its run ended, and of how much of that it holds.
func (r *replay) addEnding(name string, p *player, result outcome) {
	s := &r.summary
	r.deaths.add(p.exit, p.ranks)
	if significance(p.exit) > significance(s.Exit) {
		s.Exit = p.exit
	}
	if s.Discarded += result.discarded + p.missed; result.skipped > 0 {
		s.Skipped = max(s.Skipped, result.skipped)
		r.note(fmt.Sprintf("%s holds only the end of a run, from %v on; the %d events before that are left out, with what they began and allocated",
			name, rounded(result.skipped), result.discarded))
	}
	if p.fullAt > 0 {
		rest := "later events are left out"
		if p.counted {
			rest = fmt.Sprintf("the %d events after that are left out", p.missed)
		}
		s.Unfinished = true
		r.note(fmt.Sprintf("%s reached its limit of %s, so recording stopped at %v; %s", name, humanize.IBytes(p.fullAt), rounded(r.shared.Now), rest))
	}
}

func rounded(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(time.Microsecond)
	}
	return d.Round(time.Millisecond)
}

// addRanks takes the ranks of a file. A folder easily keeps those of an earlier run.
func (r *replay) addRanks(ranks map[int]int) {
	for rank, size := range ranks {
		if _, again := r.ranks[rank]; again || size != r.jobSize && len(r.ranks) > 0 {
			r.note("these files seem to be of more than one run, and are added up: a rank is in several, or their jobs differ in size")
		}
		r.ranks[rank], r.jobSize, r.rankLimit = struct{}{}, size, max(r.rankLimit, size, rank+1)
	}
}

func (r *replay) finish() Summary {
	r.shared.Finish()
	for _, text := range r.deaths.notes() {
		r.note(text)
	}
	if r.summary.Notifications = r.shared.Notifications; r.chosen != nil {
		r.summary.Ranks = r.chosenRanks()
	}
	return r.summary
}

func (r *replay) chosenRanks() []RankRange {
	ranges := []RankRange{}
	for rank := range r.rankLimit {
		switch last := len(ranges) - 1; {
		case !r.chosen(rank):
		case last >= 0 && ranges[last].Last == rank-1:
			ranges[last].Last = rank
		default:
			ranges = append(ranges, RankRange{rank, rank})
		}
	}
	return ranges
}
