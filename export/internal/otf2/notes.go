package otf2

import (
	"fmt"

	"github.com/weft/weft/export/internal/otf2/wire"
	"github.com/weft/weft/export/internal/stacks"
	"github.com/weft/weft/recording"
)

// tally counts what the archive does not show as it was.
type tally struct {
	overlapping, edges, partialTeams, delayed int
	otherCollectives, undescribed, unpaired   int
	lostAttributes                            int
	sharesLocations, lacksCallers             bool
	// balance is a sum of hashes. It is 0 if every send has a receive, and every collective all its ranks.
	balance uint64

	// These are only counted for the whole.
	jobs, missingRanks, cutTexts int
}

// add takes that of a process.
func (t *tally) add(more *tally) {
	t.overlapping += more.overlapping
	t.edges += more.edges
	t.partialTeams += more.partialTeams
	t.delayed += more.delayed
	t.otherCollectives += more.otherCollectives
	t.undescribed += more.undescribed
	t.unpaired += more.unpaired
	t.lostAttributes += more.lostAttributes
	t.sharesLocations = t.sharesLocations || more.sharesLocations
	t.lacksCallers = t.lacksCallers || more.lacksCallers
	t.balance += more.balance
}

func (t *tally) notes() (notes []string) {
	count := func(n int, what string) {
		if n > 0 {
			notes = append(notes, fmt.Sprint(what, ": ", n))
		}
	}
	if t.jobs > 1 {
		count(t.jobs, "MPI jobs in the archive, each with a world of its own")
	}
	count(t.missingRanks, "ranks that are not in the export, and have an empty location")
	if t.balance != 0 {
		notes = append(notes, "some messages or collectives lack their other side, so Scalasca cannot replay this archive")
	}
	count(t.unpaired, "sends, receives and collectives that are only calls here, since a reader would pair them wrongly")
	count(t.undescribed, "sends, receives and collectives that are only calls here, since their communicator or peer is not known")
	count(t.otherCollectives, "collectives that are only calls here, since OTF2 lacks their operation")
	count(t.partialTeams, "parallel regions that have no fork or team here, since their threads are not all in the export")
	count(t.overlapping, `spans that do not nest, and are on locations named "overlapping"`)
	if t.sharesLocations {
		notes = append(notes, fmt.Sprintf("after the first %d goroutines or %d threads of a process, the others share locations", mostGoroutines, mostThreads))
	}
	if t.lacksCallers {
		notes = append(notes, fmt.Sprintf("after the first %d calling contexts, a new call stack has only its innermost function", stacks.Most))
	}
	count(t.edges, "edges of task graphs that are left out, since OTF2 has none")
	count(t.delayed, "events that were out of order on their location, and have the time of the one before")
	count(t.lostAttributes, "attributes that are left out, since their event has too many")
	count(t.cutTexts, fmt.Sprintf("texts that are truncated to %d KiB", wire.LongestText>>10))
	return notes
}

// properties are those by which Score-P tells a reader what it may rely on.
func (t *tally) properties(summary recording.Summary) []wire.Property {
	isWhole := summary.Complete && summary.Lost == 0 && summary.Discarded == 0
	anyLeftOut := t.missingRanks+t.unpaired+t.undescribed > 0
	return []wire.Property{
		{Name: "OTF2::MPI_COMMUNICATION_COMPLETE", Value: isWhole && !anyLeftOut && t.balance == 0},
		{Name: "OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE", Value: isWhole && t.partialTeams == 0},
	}
}
