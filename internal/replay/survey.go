package replay

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/stream"
)

// maxOpen does not follow the cores: on a cluster's file system, most of the time
// for a small file is spent waiting.
const maxOpen = 8

// maxPipeSurvey is how much of a pipe is held in memory while its first process is sought.
const maxPipeSurvey = 16 << 20

// order is how the files of a replay are arranged.
type order int

const (
	asGiven   order = iota
	canonical       // by what is in them
)

// fileSet is the files of a replay, surveyed and in order.
type fileSet struct {
	counters
	options Options

	sources    []*source // those that are to be played
	size       int64     // of all that is read, or -1 if one of those is a pipe
	start      time.Time // of the earliest, chosen or not
	unreadable []string  // notes on files in folders
	anyLeftOut bool      // a file has no process of a chosen rank
	clockNotes []string
}

// survey reads the headers of the files that paths name. What cannot be read in a folder, as when
// a node died, gives a note instead of an error, as long as something else can be.
func survey(paths []string, options Options, order order) (*fileSet, error) {
	candidates, err := expand(paths)
	if err != nil {
		return nil, err
	}
	if options.Ranks != nil {
		options.Ranks = oneAtATime(options.Ranks)
	}
	set := &fileSet{options: options}
	for _, c := range candidates {
		set.sources = append(set.sources, &source{candidate: c, shared: &set.counters})
	}
	set.surveyInParallel()
	if order == canonical {
		slices.SortStableFunc(set.sources, compareCanonically)
	}
	if err := set.dropUnreadable(); err != nil {
		set.close()
		return nil, err
	}
	for _, s := range set.sources {
		s.hasCompany = len(set.sources) > 1
		set.anyLeftOut = set.anyLeftOut || s.leftOut
	}
	chosen := slices.DeleteFunc(slices.Clone(set.sources), func(s *source) bool { return s.leftOut })
	set.start = earliestStart(set.sources)
	set.size = totalSize(chosen)
	set.correctClocks()
	set.sources = chosen
	return set, nil
}

// earliestStart is zero if no file has one.
func earliestStart(sources []*source) (start time.Time) {
	for _, s := range sources {
		if start.IsZero() || !s.start.IsZero() && s.start.Before(start) {
			start = s.start
		}
	}
	return start
}

// oneAtATime spares the caller's function from being safe for concurrent use.
func oneAtATime(chosen func(rank int) bool) func(rank int) bool {
	var mu sync.Mutex
	return func(rank int) bool {
		mu.Lock()
		defer mu.Unlock()
		return chosen(rank)
	}
}

func (set *fileSet) surveyInParallel() {
	deadline := time.Now().Add(tracefile.Patience)
	inParallel(set.sources, func(s *source) {
		if s.err == nil {
			s.err = set.surveyOne(s, deadline)
		}
	})
}

// inParallel is for work that mostly waits for the file system.
func inParallel(sources []*source, work func(*source)) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(max(maxOpen, runtime.GOMAXPROCS(0)), len(sources)) {
		workers.Go(func() {
			for n := taken.Add(1); n <= int64(len(sources)); n = taken.Add(1) {
				work(sources[n-1])
			}
		})
	}
	workers.Wait()
}

func (set *fileSet) surveyOne(s *source, deadline time.Time) error {
	file, err := os.Open(s.path)
	if err != nil {
		return err
	}
	var content io.Reader
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		defer file.Close()
		// Only here: to ask a pipe for its locks would keep closePipe from ending a read.
		tracefile.AwaitKilledJob(file, deadline)
		s.size, err = file.Seek(0, io.SeekEnd)
		if err != nil {
			return err
		}
		content = io.NewSectionReader(file, 0, s.size)
	} else {
		s.pipe = file
		content = io.TeeReader(io.LimitReader(file, maxPipeSurvey), &s.surveyed)
	}
	reader, err := tracefile.NewReader(content)
	if err != nil {
		return err
	}
	defer reader.Release()
	s.start = reader.Start
	set.surveyProcesses(s, reader)
	return nil
}

// surveyProcesses looks no further than it must: to the first process with a probe for the order and the host, and
// to the first chosen one for the choice of ranks. A pipe is never left out, since it must be drained.
func (set *fileSet) surveyProcesses(s *source, reader *tracefile.Reader) {
	needsFirst := len(set.sources) > 1
	mayLeaveOut := set.options.Ranks != nil && s.pipe == nil
	if !needsFirst && !mayLeaveOut {
		return
	}
	defined := make(map[uint32]stream.Process)
	define := func(number uint32, r *record.Record) (goOn bool) {
		defined[number] = identityOf(r)
		if len(defined) == 1 {
			s.first = defined[number]
		}
		mayLeaveOut = mayLeaveOut && !isChosen(defined[number], set.options.Ranks)
		return needsFirst || mayLeaveOut
	}
	meet := func(number, track uint32) (goOn bool) {
		if identity, isDefined := defined[number]; needsFirst && isDefined && isOfProbe(track) {
			s.first = identity
			needsFirst = false
		}
		return needsFirst || mayLeaveOut
	}
	sawAll := reader.Identities(define, meet)
	s.leftOut = mayLeaveOut && sawAll && len(defined) > 0
}

func compareCanonically(a, b *source) int {
	rank := func(s *source) int {
		if !s.first.Ranked {
			return math.MaxInt
		}
		return s.first.Rank
	}
	return cmp.Or(
		cmp.Compare(rank(a), rank(b)), a.start.Compare(b.start),
		cmp.Compare(a.first.Host, b.first.Host), cmp.Compare(a.first.PID, b.first.PID),
		cmp.Compare(a.size, b.size), cmp.Compare(a.path, b.path),
	)
}

func (set *fileSet) dropUnreadable() error {
	var traces []*source
	var firstInFolder error
	for _, s := range set.sources {
		switch {
		case s.err == nil:
			traces = append(traces, s)
		case !s.inFolder:
			return s.failure(s.err)
		case errors.Is(s.err, tracefile.ErrEmpty):
			set.unreadable = append(set.unreadable, s.path+": the file is empty")
		default:
			set.unreadable = append(set.unreadable, fmt.Sprintf("%s is left out, since it cannot be read: %v", s.path, cause(s.err)))
			firstInFolder = cmp.Or(firstInFolder, s.failure(s.err))
		}
	}
	set.sources = traces
	if len(traces) == 0 {
		return firstInFolder
	}
	return nil
}

// newTally returns what is known before any file is played.
func (set *fileSet) newTally() *tally {
	t := newTally(set.start)
	t.anyLeftOut = set.anyLeftOut
	for _, note := range set.unreadable {
		t.noteDamage(note)
	}
	t.notes.add(set.clockNotes...)
	return t
}

// sizes takes a pipe to be large.
func (set *fileSet) sizes() []int64 {
	sizes := make([]int64, len(set.sources))
	for i, s := range set.sources {
		sizes[i] = s.size
		if s.pipe != nil {
			sizes[i] = maxAheadBytes
		}
	}
	return sizes
}

// tellProgress is for the calling goroutine.
func (set *fileSet) tellProgress() {
	if set.options.Progress != nil {
		set.options.Progress(set.read.Load(), set.size)
	}
}

func totalSize(sources []*source) (size int64) {
	for _, s := range sources {
		if s.pipe != nil {
			return -1
		}
		size += s.size
	}
	return size
}

// close ends any reading that is under way. It may be called again.
func (set *fileSet) close() {
	set.interrupted.Store(true)
	for _, s := range set.sources {
		s.closePipe()
	}
}
