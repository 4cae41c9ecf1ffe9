package text

// The views of a job that passes messages.

import (
	"fmt"
	"strings"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

// timeInMPI says how much of the ranks' time went into calls.
func timeInMPI(c *model.Communication) string {
	total := c.Total
	whole := total.Outside + total.InCalls()
	parts := []string{units.Share(total.Waiting, whole) + " waiting", units.Share(total.Transfer, whole) + " transfer"}
	if total.Unsplit > 0 {
		parts = append(parts, units.Share(total.Unsplit, whole)+" not known to be either")
	}
	if total.Files > 0 {
		parts = append(parts, units.Share(total.Files, whole)+" file access")
	}
	line := fmt.Sprintf("MPI took %s of the time of %s, without its start-up and shutdown: %s",
		units.Share(total.InCalls(), whole), units.Count(total.Ranks, "rank"), strings.Join(parts, ", "))
	if queued := min(c.Queued, total.InCalls()); queued > 0 && float64(queued) >= leastQueuedShare*float64(whole) {
		line += "; for " + units.Share(queued, whole) + " they were in MPI with no CPU"
	}
	return line
}

// unmatched returns a note, or "".
func unmatched(u model.Unmatched) string {
	var counts []string
	add := func(n uint64, thing string) {
		if n > 0 {
			counts = append(counts, units.Count(n, thing))
		}
	}
	add(u.Sends, "send")
	add(u.Receives, "receive")
	add(u.Collectives, "collective")
	if counts == nil {
		return ""
	}
	return "unmatched, with no counterpart in these traces: " + strings.Join(counts, ", ")
}

// NoFindings says that there are none, without making light of a hang or of much communication.
func NoFindings(r *model.Result) string {
	switch c := r.Communication; {
	case c == nil:
		return "no findings"
	case c.Ending != nil:
		return "no findings in what ran before the job ended"
	case c.Total.InCalls() > c.Total.Outside:
		return "no finding names one cause, but most of the time went into MPI; --view calls,waits shows where"
	default:
		return "no findings"
	}
}

func (p *printer) calls(r *model.Result) {
	p.line("Calls: the time of all ranks, by call site; TINY counts the messages that are nearly all latency")
	table(p, "TOTAL WAITING TRANSFER UNSPLIT COUNT MESSAGES TINY SENT RECEIVED | WHERE NAME", r.Communication.Calls, func(c model.CallSite) []string {
		return []string{
			units.Duration(c.Total), units.Duration(c.Waiting), units.Duration(c.Transfer), units.Duration(c.Unsplit),
			number(c.Count), number(c.Messages), number(c.Tiny), units.Bytes(c.Sent), units.Bytes(c.Received), c.Location(), p.name(c.Name),
		}
	})
}

func (p *printer) messages(r *model.Result) {
	if len(r.Messages) == 0 {
		p.line("Messages: no rank sent one to another; --view calls has the collectives")
		return
	}
	p.line("Messages: point-to-point traffic between ranks")
	table(p, "BYTES COUNT MEAN FROM TO |", r.Messages, func(t model.Traffic) []string {
		return []string{units.Bytes(t.Bytes), number(t.Count), units.Bytes(t.Bytes / max(t.Count, 1)), number(t.From), number(t.To)}
	})
}

func (p *printer) rankTimes(ranks []model.RankTime) {
	p.line("Each rank's time; CAUSED is the waiting of others that it is the root cause of")
	shown := lists.TopRanks(ranks, p.top)
	shortenedTable(p, "OUTSIDE WAITING TRANSFER UNSPLIT FILES SETUP CAUSED RANK | HOST", shown, len(ranks)-len(shown), func(t model.RankTime) []string {
		return []string{
			units.Duration(t.Outside), units.Duration(t.Waiting), units.Duration(t.Transfer), units.Duration(t.Unsplit),
			units.Duration(t.Files), units.Duration(t.Setup), units.Duration(t.Caused), number(t.Rank), t.Host,
		}
	})
}

// causesShown is how many causes of a wait are listed, unless all rows are asked for.
const causesShown = 3

func (p *printer) waits(r *model.Result) {
	c := r.Communication
	if len(c.Stuck) > 0 {
		p.stuck(c.Stuck)
		p.line()
	}
	if len(c.Waits) == 0 {
		p.line("Waits: no rank is known to have waited for another")
		return
	}
	p.line("Waits: the time of all ranks, and its root causes; INDIRECT came through other ranks that were waiting")
	shown := lists.First(c.Waits, p.top)
	for _, w := range shown {
		p.line()
		p.line(w.Kind, " in ", w.Call.Label(), ": ", units.Duration(w.Waited), " in ", units.Count(w.Count, "call"), " on ", units.Count(w.Ranks, "rank"),
			"; rank ", number(w.LongestRank), " waited the most, ", units.Duration(w.Longest), ", and one call ", units.Duration(w.Worst))
		causes := w.Causes
		if p.top > 0 {
			causes = lists.First(causes, causesShown)
		}
		shortenedTable(p, "WAITED SHARE INDIRECT RANK | HOST DOING", causes, len(w.Causes)-len(causes), func(cause model.Cause) []string {
			return []string{
				units.Duration(cause.Waited), units.Share(cause.Waited, w.Waited), units.Duration(cause.Indirect),
				number(cause.Rank), cause.Host, words.Doing(cause.Doing),
			}
		})
	}
	p.more(len(c.Waits) - len(shown))
}

func (p *printer) path(r *model.Result) {
	c := r.Communication
	if len(c.CriticalPath) == 0 {
		p.line("Critical path: none is known")
		return
	}
	p.line("Critical path: the ", units.Duration(c.Total.CriticalPath), " of work and messages, across ranks, that decided the job's length")
	table(p, "TIME SHARE RANK | HOST DOING", c.CriticalPath, func(s model.PathShare) []string {
		return []string{units.Duration(s.Time), units.Share(s.Time, c.Total.CriticalPath), number(s.Rank), s.Host, words.Doing(s.Doing)}
	})
}
