package replay

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/report/model"
)

// Summary is what a replay learns of its files. recording.Summary describes the fields.
type Summary struct {
	Complete, Unfinished, StoppedEarly bool
	Start                              time.Time
	Wall, Skipped, Stalled             time.Duration
	Notifications, Discarded, Lost     uint64
	Exit                               *model.Exit
	Only, Exclude, Notes               []string
	Ranks                              []RankRange
}

// RankRange is the ranks from First to Last.
type RankRange struct{ First, Last int }

// texts is a set that keeps the order in which its members came.
type texts struct {
	list []string
	has  map[string]bool
}

func (t *texts) add(more ...string) {
	for _, text := range more {
		if t.has[text] {
			continue
		}
		if t.has == nil {
			t.has = make(map[string]bool)
		}
		t.has[text] = true
		t.list = append(t.list, text)
	}
}

// tally gathers the summary of one file, or by merging those, of many.
type tally struct {
	Summary              // without its lists
	only, exclude, notes texts
	damage               texts // those of the notes that make the trace incomplete

	ranks                 map[int]int // the chosen ones, each with the size of its job
	sampledRanks          map[int]int // likewise, of the processes that have only samples
	anyChosen, anyLeftOut bool        // of the processes, by rank
	deaths                deaths
	jobSize               int // of the rank that was merged last
}

func newTally(start time.Time) *tally {
	return &tally{
		Summary: Summary{Complete: true, Start: start}, ranks: make(map[int]int), sampledRanks: make(map[int]int), deaths: make(deaths),
	}
}

func (t *tally) note(text string) { t.notes.add(text) }

// noteDamage is for a note that makes the trace incomplete.
func (t *tally) noteDamage(text string) {
	t.Complete = false
	t.note(text)
	t.damage.add(text)
}

// allLeftOut reports whether there are processes, and none has a chosen rank.
func (t *tally) allLeftOut() bool { return t.anyLeftOut && !t.anyChosen }

// merge adds the tally of one file.
func (t *tally) merge(file *tally) {
	t.Notifications += file.Notifications
	t.anyLeftOut = t.anyLeftOut || file.anyLeftOut
	if file.allLeftOut() { // nothing else about the file matters
		return
	}
	t.anyChosen = t.anyChosen || file.anyChosen
	t.Complete = t.Complete && file.Complete
	t.Unfinished = t.Unfinished || file.Unfinished
	t.StoppedEarly = t.StoppedEarly || file.StoppedEarly
	t.Wall = max(t.Wall, file.Wall)
	t.Skipped = max(t.Skipped, file.Skipped)
	t.Stalled += file.Stalled
	t.Discarded += file.Discarded
	t.Lost += file.Lost
	if significance(file.Exit) > significance(t.Exit) {
		t.Exit = file.Exit
	}
	t.only.add(file.only.list...)
	t.exclude.add(file.exclude.list...)
	t.notes.add(file.notes.list...)
	t.damage.add(file.damage.list...)
	t.mergeRanks(file.ranks)
	for rank, size := range file.sampledRanks {
		t.sampledRanks[rank] = max(t.sampledRanks[rank], size)
	}
	t.deaths.add(file.Exit, file.jobRanks())
}

// jobRanks goes by samples only if there is nothing else: a launcher's helpers have the variables of a rank too.
func (t *tally) jobRanks() map[int]int {
	if len(t.ranks) == 0 {
		return t.sampledRanks
	}
	return t.ranks
}

// mergeRanks takes the ranks of a file. A folder easily keeps those of an earlier run.
func (t *tally) mergeRanks(ranks map[int]int) {
	for rank, size := range ranks {
		earlierSize, isRepeated := t.ranks[rank]
		if isRepeated || len(t.ranks) > 0 && size != t.jobSize {
			t.note("these files seem to be of more than one run, and are added up: a rank is in several, or their jobs differ in size")
		}
		t.ranks[rank] = max(size, earlierSize)
		t.jobSize = size
	}
}

// summary takes the choice of ranks, which may be nil.
func (t *tally) summary(chosen func(rank int) bool) Summary {
	s := t.Summary
	s.Only, s.Exclude = t.only.list, t.exclude.list
	s.Notes = slices.Concat(t.notes.list, t.deaths.notes())
	if chosen != nil {
		s.Ranks = t.chosenRanks(chosen)
	}
	return s
}

// checkChoice is for when all files have been merged. A rank that is not found may be that of a damaged file.
func (t *tally) checkChoice() error {
	const notFound = "no process in these traces has a rank that was asked for"
	const mostQuoted = 3
	switch damage := t.damage.list; {
	case !t.allLeftOut():
		return nil
	case len(damage) == 0:
		return errors.New(notFound)
	case len(damage) <= mostQuoted:
		return fmt.Errorf("%s, but not all could be read (%s)", notFound, strings.Join(damage, ") ("))
	default:
		return fmt.Errorf("%s, but not all could be read (%s), and %d more", notFound, strings.Join(damage[:mostQuoted], ") ("), len(damage)-mostQuoted)
	}
}

// chosenRanks includes those that the job has and the files lack.
func (t *tally) chosenRanks(chosen func(rank int) bool) []RankRange {
	var limit int
	for rank, size := range t.jobRanks() {
		limit = max(limit, size, rank+1)
	}
	ranges := []RankRange{}
	for rank := range limit {
		switch last := len(ranges) - 1; {
		case !chosen(rank):
		case last >= 0 && ranges[last].Last == rank-1:
			ranges[last].Last = rank
		default:
			ranges = append(ranges, RankRange{rank, rank})
		}
	}
	return ranges
}
