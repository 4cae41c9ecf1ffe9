package text

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

// The heading has at most so many groups of ranks, and so many ranks of a cycle.
const groupsShown, cycleShown = 8, 8

// ending says how a job ended while ranks were in calls, and where each was.
func ending(c *model.Communication) []string {
	if c.Ending == nil {
		return nil
	}
	lines := []string{verdict(c.Ending)}
	groups := foldStuck(c.Stuck)
	for _, g := range lists.First(groups, groupsShown) {
		lines = append(lines, "  "+g.String())
	}
	if len(groups) > groupsShown {
		lines = append(lines, "  --view waits has the other ranks")
	}
	return lines
}

func verdict(e *model.Ending) string {
	switch {
	case e.Kind == model.Deadlock:
		return "deadlock: " + cycle(e.Cycle)
	case e.Kind == model.Hang:
		return "the job seems to have hung: no rank had begun or ended an MPI call for " + units.Duration(e.Still) + " when it was killed"
	case e.Kind == model.CutShort:
		return "the traces stop before the job's end, with ranks in MPI calls that may have gone on for longer"
	case e.Kind == model.Aborted && e.Rank != nil:
		return fmt.Sprintf("rank %d aborted the job", *e.Rank)
	default:
		return "the job ended while ranks were in MPI calls, " + units.Duration(e.Still) + " after the last had begun or returned"
	}
}

func cycle(ranks []int) string {
	switch len(ranks) {
	case 0:
		return "ranks were waiting for each other"
	case 1:
		return fmt.Sprintf("rank %d was waiting for itself", ranks[0])
	}
	var steps []string
	for _, rank := range lists.First(ranks, cycleShown) {
		steps = append(steps, number(rank))
	}
	if len(ranks) > cycleShown {
		steps = append(steps, "...")
	}
	return fmt.Sprintf("%d ranks were each waiting for the next: %s -> %d", len(ranks), strings.Join(steps, " -> "), ranks[0])
}

// stuckGroup is ranks that were in the same call, for the same reason.
type stuckGroup struct {
	model.Stuck // the first
	ranks       []int
	shortest    time.Duration
	// peersDiffer says that they were not all waiting for the same ranks.
	peersDiffer bool
}

// foldStuck puts first the ranks of cycles, and then those that were in no call: the rest only wait for these.
func foldStuck(all []model.Stuck) (groups []*stuckGroup) {
	byKey := make(map[model.Stuck]*stuckGroup)
	for _, s := range all {
		key := model.Stuck{Call: s.Call, Detail: s.Detail, InCycle: s.InCycle, Outside: s.Outside}
		g := byKey[key]
		if g == nil {
			g = &stuckGroup{Stuck: s, shortest: s.For}
			byKey[key] = g
			groups = append(groups, g)
		}
		g.ranks = append(g.ranks, s.Rank)
		g.shortest = min(g.shortest, s.For)
		g.peersDiffer = g.peersDiffer || s.WaitingFor != g.WaitingFor
	}
	slices.SortStableFunc(groups, func(a, b *stuckGroup) int { return lists.Nearness(b.Stuck) - lists.Nearness(a.Stuck) })
	return groups
}

func (g *stuckGroup) String() string {
	who := words.Ranks(words.RankList(g.ranks))
	if g.Outside && g.Call.Name == "" {
		return who + ": in no recorded MPI call"
	}
	length := units.Duration(g.shortest)
	if len(g.ranks) > 1 {
		length = "at least " + length
	}
	if g.Outside {
		return who + ": in no recorded MPI call for " + length + ", since " + g.Call.Label()
	}
	text := who + ": in " + g.Call.Label() + " for " + length
	switch {
	case g.peersDiffer:
		return fmt.Sprintf("%s, waiting for different ranks; rank %d for %s", text, g.Rank, Awaited(g.Stuck))
	case g.WaitingFor != "":
		return text + ", waiting for " + Awaited(g.Stuck)
	default:
		return text
	}
}

// Awaited says whom a rank was waiting for, and for what. It returns "" if that is not known.
func Awaited(s model.Stuck) string {
	switch s.WaitingFor {
	case "":
		return ""
	case "any":
		return "any rank (" + s.Detail + ")"
	default:
		return words.Ranks(s.WaitingFor) + " (" + s.Detail + ")"
	}
}

// Whereabouts says which call a rank was in.
func Whereabouts(s model.Stuck) string {
	switch {
	case !s.Outside:
		return s.Call.Label()
	case s.Call.Name == "":
		return "no call"
	default:
		return "no call since " + s.Call.Label()
	}
}

func (p *printer) stuck(all []model.Stuck) {
	p.line("Where each rank was when the job ended")
	all = slices.Clone(all)
	lists.SortBy(all, lists.Nearness)
	table(p, "FOR RANK | HOST IN AWAITING", all, func(s model.Stuck) []string {
		return []string{units.Duration(s.For), number(s.Rank), s.Host, Whereabouts(s), Awaited(s)}
	})
}
