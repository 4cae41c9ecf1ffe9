// Package recording records programs into trace files, and replays those into
// a framework, where ordinary subscribers hear them.
package recording

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/weft/weft/internal/adapter"
	"github.com/weft/weft/internal/tracefile"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

// Stream is the name of the stream on which a replay says where a track was
// disturbed. Its notifications have the type [stream.Diagnostics]. An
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

	// KeyCount and KeyDuration hold ints; the second, nanoseconds.
	KeyCount    = metadata.NewKey("count")
	KeyDuration = metadata.NewKey("duration_ns")
)

// Summary is what a replay learns of a trace as a whole.
type Summary struct {
	// Complete is false if a file is cut or damaged. Notes then say how.
	Complete bool
	// Unfinished is true if a recording ended while a traced process still ran.
	Unfinished bool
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
	// Notes are for the user, and may hold any text from the traced program.
	Notes []string
}

func (s *Summary) note(text string) { s.Notes = appendNew(s.Notes, text) }

func appendNew(list []string, text string) []string {
	if slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

// Replay notifies the subscribers of f of everything in the trace files, on the
// calling goroutine. Files are replayed one after another, each in order of
// time, and all times count from the start of the earliest.
//
// A file that is cut or damaged is no error: what is whole is replayed, and the
// summary says so. Nothing is replayed unless every file is a trace.
func Replay(f *xpti.Framework, paths ...string) (Summary, error) {
	return ReplayWithProgress(f, nil, paths...)
}

// ReplayWithProgress is like [Replay], and tells progress from time to time how many
// bytes have been read, and how many there are, or -1 if one of the files is a pipe.
func ReplayWithProgress(f *xpti.Framework, progress func(read, size int64), paths ...string) (Summary, error) {
	sources, meter := make([]source, len(paths)), new(meter)
	var start time.Time
	for i, path := range paths {
		s := &sources[i]
		s.path, s.meter = path, meter
		defer s.close()
		if err := s.open(); err != nil {
			return Summary{}, err
		}
		if start.IsZero() || !s.reader.Start.IsZero() && s.reader.Start.Before(start) {
			start = s.reader.Start
		}
		// A pipe cannot be opened twice, and thousands of files cannot all stay open.
		if info, err := s.file.Stat(); err == nil && info.Mode().IsRegular() {
			meter.size += info.Size()
			s.close()
		} else {
			meter.endless = true
		}
	}
	meter.read, meter.tell = 0, progress

	r := newReplay(f)
	for i := range sources {
		s := &sources[i]
		err := s.open()
		if err == nil {
			err = s.failure(r.play(s.path, s.reader, start))
		}
		if s.close(); err != nil {
			return r.finish(), err
		}
	}
	return r.finish(), nil
}

// replay is one or more traces on their way into a framework.
type replay struct {
	shared  adapter.Replay
	summary Summary
}

func newReplay(f *xpti.Framework) *replay {
	r := &replay{summary: Summary{Complete: true}}
	r.shared = adapter.Replay{Streams: f.Streams(), Payloads: f.Payloads(), Note: r.summary.note}
	return r
}

// play replays one trace, with times that count from start.
func (r *replay) play(name string, reader *tracefile.Reader, start time.Time) error {
	p := &player{shared: &r.shared, summary: &r.summary, processes: make(map[uint32]*process)}
	if r.summary.Start = start; !reader.Start.IsZero() {
		p.offset = reader.Start.Sub(start)
	}
	err := reader.Read(p)
	p.finish(reader.End())
	r.summary.Wall = max(r.summary.Wall, r.shared.Now)
	if damage := reader.Damage(); damage != "" {
		r.summary.Complete = false
		r.summary.note(name + ": " + damage)
	}
	return err
}

func (r *replay) finish() Summary {
	r.shared.Finish()
	r.summary.Notifications = r.shared.Notifications
	return r.summary
}

// IsTrace reports whether the file at path begins as a trace does.
func IsTrace(path string) bool {
	s := source{path: path, meter: new(meter)}
	defer s.close()
	return s.open() == nil
}

// meter counts the bytes of all the files of a replay.
type meter struct {
	read, size int64
	endless    bool
	tell       func(read, size int64)
}

// Read takes little at a time, so that the count stays close to what has been replayed.
func (s *source) Read(buffer []byte) (int, error) {
	n, err := s.file.Read(buffer[:min(len(buffer), 128<<10)])
	m := s.meter
	switch m.read += int64(n); {
	case m.tell == nil:
	case m.endless:
		m.tell(m.read, -1)
	default:
		m.tell(m.read, m.size)
	}
	return n, err
}

type source struct {
	path   string
	meter  *meter
	file   *os.File
	reader *tracefile.Reader
}

func (s *source) open() (err error) {
	if s.file != nil {
		return nil
	}
	if s.file, err = os.Open(s.path); err == nil {
		s.reader, err = tracefile.NewReader(s)
	}
	return s.failure(err)
}

func (s *source) close() {
	if s.file != nil {
		s.file.Close()
	}
	s.file, s.reader = nil, nil
}

func (s *source) failure(err error) error {
	if err == nil {
		return nil
	}
	if _, isFileError := errors.AsType[*fs.PathError](err); isFileError {
		return fmt.Errorf("cannot read %s: %w; name a file that `weft record` wrote", s.path, cause(err))
	}
	return fmt.Errorf("cannot read %s: %w", s.path, err)
}

// cause strips the operation and the path, which callers put in their own words.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
