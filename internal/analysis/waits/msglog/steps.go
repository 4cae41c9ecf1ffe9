package msglog

import (
	"time"

	"github.com/weft/weft/internal/trace/spill"
)

// StepKind says what happened at the time of a step, or in the time since the last one.
type StepKind uint8

// The kinds of step. What they say of the time since the last step holds only if the rank was in no call.
const (
	// InSpan says that the time was in the span at Site.
	InSpan StepKind = iota
	// InCode says that it was in no span, and that the next call is at Site.
	InCode
	// Unseen says that the trace lacks it. Site is the pause, if it was one.
	Unseen
	// Begin is InCode, and then Thread's begin of that call. BeginUnselected is the same outside the selection.
	Begin
	BeginUnselected
	// EndMatched ends Thread's call and its episode. The log has the ends and entries that it could have waited for.
	EndMatched
	// EndUnsplit is like EndMatched, but it could have waited for anything.
	EndUnsplit
	// EndPoll ends a call that found nothing. The episode goes on if the thread's next call is a poll too.
	EndPoll
	// Shorten takes Length off the end of Thread's last polls. Their end is notified late, so
	// its step had to come after those of other threads.
	Shorten
)

const (
	kindBits    = 4
	longestStep = 3 * spill.MaxNumber
)

// NoSite stands for a site that is not known.
const NoSite = -1

// Step is one event of a process. Steps are in order of time.
type Step struct {
	Kind         StepKind
	Time, Length time.Duration
	Thread, Site int
}

func (k StepKind) hasSite() bool { return k < EndMatched }

type stepWriter struct {
	stream *spill.Stream
	time   time.Duration // of the last step
}

func (w *stepWriter) add(s Step) {
	var encoded [longestStep]byte
	length := spill.PutNumber(encoded[:], uint64(s.Thread)<<kindBits|uint64(s.Kind))
	length += spill.PutNumber(encoded[length:], uint64(s.Time-w.time))
	if s.Kind.hasSite() {
		length += spill.PutNumber(encoded[length:], uint64(s.Site-NoSite))
	} else if s.Kind == Shorten {
		length += spill.PutNumber(encoded[length:], uint64(s.Length))
	}
	w.stream.Append(encoded[:length])
	w.time = s.Time
}

// StepReader reads the steps of a log.
type StepReader struct {
	// Step is the one that was read last.
	Step
	from *spill.Reader
}

// ReadSteps returns a reader with a buffer of that size, which is before the first step.
func (l *Log) ReadSteps(buffer int) StepReader {
	return StepReader{Step: Step{Time: l.First}, from: l.Steps.Open(buffer)}
}

// Next returns false at the end, or where a failure of the store has cut the log.
func (r *StepReader) Next() bool {
	if !r.from.More() {
		return false
	}
	encoded := r.from.Peek(longestStep)
	head, length := spill.Number(encoded)
	passed, n := spill.Number(encoded[length:])
	length += n
	r.Kind = StepKind(head % (1 << kindBits))
	r.Thread = int(head >> kindBits)
	r.Time += time.Duration(passed)
	r.Site = NoSite
	if r.Kind.hasSite() {
		site, n := spill.Number(encoded[length:])
		r.Site += int(site)
		length += n
	} else if r.Kind == Shorten {
		shortening, n := spill.Number(encoded[length:])
		r.Length = time.Duration(shortening)
		length += n
	}
	return r.from.Skip(length)
}
