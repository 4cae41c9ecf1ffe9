// Package recording records programs into trace files, and replays those into
// a framework, where ordinary subscribers receive them.
package recording

import (
	"time"

	"github.com/weft/weft/internal/replay"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/xpti"
)

// Stream is the name of the stream on which a replay says where a track was
// disturbed, or lacks its start. Its notifications have the type [stream.Diagnostics]. An
// undisturbed trace has none.
const Stream = "weft"

// The kinds and keys of [Stream].
var (
	// Lost marks where KeyCount records were dropped.
	Lost = replay.Lost
	// Stall marks the end of a wait of KeyDuration for room in a full buffer.
	Stall = replay.Stall
	// Damage marks where an unknown number of records are missing.
	Damage = replay.Damage
	// Resume marks where a trace that holds only the end of a run takes up a track that began before.
	Resume = replay.Resume

	// KeyCount and KeyDuration hold ints; the second, nanoseconds.
	KeyCount    = metadata.NewKey("count")
	KeyDuration = metadata.NewKey("duration_ns")
)

// Summary is what a replay learns of a trace as a whole.
type Summary struct {
	// Complete is false if a file is truncated or damaged. Notes then say how.
	Complete bool
	// Unfinished is true if a recording ended while a traced process still ran, as at Options.MaxSize.
	Unfinished bool
	// StoppedEarly is true if the replay left out events after the To of [ReplayOptions].
	StoppedEarly bool
	// Skipped is how much of the run came before Start, if the trace holds only its end, as
	// with Options.Last. Of several files, it is the most.
	Skipped time.Duration
	// Discarded counts the events that Options.MaxSize, Options.Last or `weft cut` kept out of the trace.
	Discarded uint64
	// Exit is how the recorded command ended, or nil if the trace does not say. Of
	// several files, it is the first that is a failure, if any is.
	Exit *Exit
	// Lost counts the records that probes dropped.
	Lost uint64
	// Notifications counts what was replayed, whether or not anyone subscribed.
	Notifications uint64
	// Start is the moment that times count from, by the clock of the earliest file's host,
	// or by the one that the others were corrected to.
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

// Exit is how a command ended: its Status, which is 128+N if signal N ended it, and then the name of that Signal.
type Exit = model.Exit

// RankRange is the ranks from First to Last.
type RankRange struct{ First, Last int }

// Replay notifies the subscribers of f of everything in the trace files, on the
// calling goroutine. A folder stands for the files in and below it whose names end
// in .weft. Files are read in parallel and replayed one after another, each in order
// of time, and all times count from the start of the earliest. If the files are of several
// hosts that pass messages, they are read twice, and times are corrected for those hosts' clocks.
//
// A [stream.Watcher] learns of a stream at its first notification, and of its end once, when the replay ends.
//
// A file that is truncated or damaged is no error, nor is one in a folder that cannot be read:
// what is whole is replayed, and the summary says so. Nothing is replayed unless every
// file that is named is a trace. If a job has just been killed, Replay waits up to ten
// seconds for its recorders to finish their files.
func Replay(f *xpti.Framework, paths ...string) (Summary, error) {
	return ReplayWith(f, ReplayOptions{}, paths...)
}

// ReplayOptions change a replay. The zero value changes nothing.
type ReplayOptions struct {
	// Ranks, if set, chooses the processes to replay. One with no rank is then left out, and a file
	// with no chosen process is not decoded, except to correct clocks. It is called on any goroutine,
	// but on one at a time.
	Ranks func(rank int) bool
	// Progress, if set, is told from time to time, on the calling goroutine, how many
	// bytes have been read, and how many there are, or -1 if one of the files is a pipe.
	// A file that is read twice counts twice.
	Progress func(read, size int64)
	// To, unless it is 0, is the last time that the subscribers need. They receive all up to it, and
	// a little of each process after it. What is open then ends as truncated, and the rest is
	// skipped. A process with a device, whose records come late, is replayed to its end.
	//
	// Lost, Stalled, Notifications and the adapters' notes are then of what was replayed, and
	// Complete does not cover the contents of skipped blocks. The rest of the summary is of the whole trace.
	To time.Duration
}

// ReplayWith is [Replay] with options.
func ReplayWith(f *xpti.Framework, options ReplayOptions, paths ...string) (Summary, error) {
	return published(replay.InOrder(f, replay.Options(options), paths))
}

// IsTrace reports whether the file at path begins as a trace does.
func IsTrace(path string) bool { return replay.IsTrace(path) }

// published gives the result of a replay the types of this package.
func published(s replay.Summary, err error) (Summary, error) {
	summary := Summary{
		Complete: s.Complete, Unfinished: s.Unfinished, StoppedEarly: s.StoppedEarly, Exit: s.Exit,
		Start: s.Start, Wall: s.Wall, Skipped: s.Skipped, Stalled: s.Stalled,
		Notifications: s.Notifications, Discarded: s.Discarded, Lost: s.Lost,
		Only: s.Only, Exclude: s.Exclude, Notes: s.Notes,
	}
	if s.Ranks != nil {
		summary.Ranks = make([]RankRange, len(s.Ranks))
		for i, ranks := range s.Ranks {
			summary.Ranks[i] = RankRange(ranks)
		}
	}
	return summary, err
}
