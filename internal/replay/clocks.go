package replay

// The correction of clocks between hosts. A first pass over the files finds their messages, and gives each
// source a clock. It reads every rank to its end, so that a time is the same whatever part is asked for.

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/internal/replay/skew"
	"github.com/weft/weft/internal/replay/traffic"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/internal/trace/spill"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// latestStart leaves room for the longest file. It is 70 years, so a clock that was never set is within it.
const latestStart = skew.MostTime - tracefile.MaxTime

// correctClocks moves the starts of the sources and of the set, and gives the sources their clocks.
func (set *fileSet) correctClocks() {
	// A pipe cannot be read twice.
	files := slices.DeleteFunc(slices.Clone(set.sources), func(s *source) bool { return s.pipe != nil || set.offsetOf(s) > latestStart })
	if !areOfSeveralHosts(files) {
		return
	}
	inParallel(files, func(s *source) { s.hasMessages = s.announcesMessages() })
	files = slices.DeleteFunc(files, func(s *source) bool { return !s.hasMessages })
	if !areOfSeveralHosts(files) {
		return
	}
	slices.SortStableFunc(files, compareCanonically)

	store := spill.New(spill.DefaultMemory)
	defer store.Close()
	heard := set.firstPass(store, files)
	clusters, isAmbiguous := traffic.Match(store, heard)
	findings := clockFindings{isAmbiguous: isAmbiguous}
	clocks := make(map[*traffic.File]*skew.Clock)
	for _, cluster := range slices.DeleteFunc(clusters, func(c *traffic.Cluster) bool { return !c.HasTraffic() }) {
		result := skew.Solve(len(cluster.Hosts), cluster.Scan)
		for host, ofHost := range cluster.Hosts {
			for _, f := range ofHost {
				clocks[f] = result.Clocks[host]
			}
		}
		findings.add(cluster, result)
	}
	if err := store.Err(); err != nil {
		set.clockNotes = []string{"the clocks of the hosts are not corrected: " + err.Error()}
		return
	}

	byHost := make(map[string][]hostClock)
	for i, s := range files {
		if clock, isKnown := clocks[heard[i]]; isKnown {
			byHost[s.clockName()] = append(byHost[s.clockName()], hostClock{s, s.start, clock})
		}
	}
	set.applyClocks(byHost, &findings)
	set.clockNotes = findings.notes()
}

// offsetOf returns when a file began, from the start of the set.
func (set *fileSet) offsetOf(s *source) time.Duration {
	if s.start.IsZero() {
		return 0
	}
	return s.start.Sub(set.start)
}

// clockName is the host's, unless the file has lost its start. Then only its messages can place it.
func (s *source) clockName() string {
	if s.start.IsZero() {
		return s.path
	}
	return s.first.Host
}

func areOfSeveralHosts(files []*source) bool {
	return slices.ContainsFunc(files, func(s *source) bool { return s.clockName() != files[0].clockName() })
}

// announcesMessages reads only definitions. What cannot be read is for the replay to tell of.
func (s *source) announcesMessages() (found bool) {
	_ = s.again(new(counters)).open(func(reader *tracefile.Reader) {
		reader.Definitions(func(r *record.Record) (goOn bool) {
			found = r.Kind() == record.String && adapter.AnnouncesMessages(r.Blob)
			return !found
		})
	})
	return found
}

// again returns a source for another reading of a regular file.
func (s *source) again(shared *counters) *source {
	return &source{candidate: s.candidate, shared: shared, size: s.size}
}

// firstPass replays the messages of the files, in parallel.
func (set *fileSet) firstPass(store *spill.Store, files []*source) []*traffic.File {
	heard := make([]*traffic.File, len(files))
	sizes := make([]int64, len(files))
	for i, s := range files {
		heard[i] = traffic.NewFile(store, s.clockName(), set.offsetOf(s))
		sizes[i] = s.size
	}
	if set.size >= 0 {
		set.size += totalSize(files)
	}
	work := func(i int) func() error {
		into := xpti.New()
		into.Subscribe(heard[i], subscriber.Options{})
		p := newPlayer(into, Options{}, time.Time{}, new(source))
		p.onlyMessages = true
		_ = p.play(files[i].path, files[i].again(&set.counters).read) // the replay will meet the same
		heard[i].Close()
		return func() error { return nil }
	}
	_ = runWorkers(plan{sizes: sizes, work: work, tick: set.tellProgress, interrupt: func() {}}) // no work fails
	return heard
}

// hostClock is that of a file's host in the file's job. The clock is nil if it is kept as it is.
type hostClock struct {
	of    *source
	start time.Time // as the file says
	clock *skew.Clock
}

// applyClocks gives a file that has no clock of its own that of the nearest file of its host.
func (set *fileSet) applyClocks(byHost map[string][]hostClock, findings *clockFindings) {
	for _, s := range set.sources {
		known := byHost[s.clockName()]
		offset := set.offsetOf(s)
		if len(known) == 0 || offset > latestStart {
			findings.unheard.add(s.clockName())
			continue
		}
		distance := func(c hostClock) time.Duration {
			if c.of == s {
				return -1
			}
			return c.start.Sub(s.start).Abs()
		}
		nearest := slices.MinFunc(known, func(a, b hostClock) int { return cmp.Compare(distance(a), distance(b)) })
		if nearest.clock != nil {
			s.clock = &fileClock{host: nearest.clock, start: offset, correctedStart: time.Duration(nearest.clock.At(int64(offset)))}
			offset = s.clock.correctedStart
		}
		s.start = set.start.Add(offset)
	}
	set.start = earliestStart(set.sources)
}

// fileClock corrects the times of a file.
type fileClock struct {
	host *skew.Clock
	// The file's start, as it says and as it is corrected, from that of the set before any was corrected.
	start, correctedStart time.Duration
}

// shift returns what to add to a time, which counts from the start of the file before and after. A nil clock adds nothing.
func (c *fileClock) shift(since time.Duration) time.Duration {
	if c == nil {
		return 0
	}
	return time.Duration(c.host.At(int64(c.start+since))) - c.correctedStart - since
}

// lengthOf corrects that of something which ended at a time of the file.
func (c *fileClock) lengthOf(length, end time.Duration) time.Duration {
	if length < 0 || length > end { // it is not of this file
		return length
	}
	return length + c.shift(end) - c.shift(end-length)
}

// lastBefore returns the last time of the file that is not after a corrected one.
func (c *fileClock) lastBefore(corrected time.Duration) time.Duration {
	if c == nil || corrected < 0 {
		return corrected
	}
	before, after := time.Duration(0), time.Duration(tracefile.MaxTime+1)
	for after-before > 1 {
		if middle := (before + after) / 2; middle+c.shift(middle) <= corrected {
			before = middle
		} else {
			after = middle
		}
	}
	return before
}
