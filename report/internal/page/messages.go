package page

// The tables of a job that passes messages.

import (
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/internal/text"
	"github.com/weft/weft/report/model"
)

var rankColumn = column{"Rank", "id"}

func (t tabler) communication() []table {
	c := t.r.Communication
	if c == nil {
		return nil
	}
	stuck := lists.Largest(c.Stuck, 0, lists.Nearness)
	return []table{
		newTable(t, "Where each rank was when the job ended", stuck, []column{rankColumn, {"For", "time"}}, []string{"In", "Waiting for", "Host"},
			func(s model.Stuck) cells {
				return cells{[]float64{float64(s.Rank), float64(s.For)}, []string{text.Whereabouts(s), text.Awaited(s), s.Host}, t.leadToRank(s.Rank)}
			}),
		newTable(t, "MPI calls", c.Calls,
			slices.Concat(columns("time", "Total", "Waiting", "Transfer", "Unsplit"), columns("count", "Count", "Messages", "Tiny"),
				columns("bytes", "Sent", "Received")), constructTitles(),
			func(s model.CallSite) cells {
				numbers := append(floats(s.Total, s.Waiting, s.Transfer, s.Unsplit), floats(s.Count, s.Messages, s.Tiny, s.Sent, s.Received)...)
				return cells{numbers, constructTexts(s.Construct), t.leadToConstruct(s.Construct)}
			}),
		newTable(t, "Waits for other ranks", c.Waits,
			slices.Concat(columns("time", "Waited", "Most of one rank", "Longest call"), columns("count", "Calls", "Ranks")), []string{"Call", "Kind"},
			func(w model.Wait) cells {
				numbers := append(floats(w.Waited, w.Longest, w.Worst), float64(w.Count), float64(w.Ranks))
				return cells{numbers, []string{w.Call.Label(), w.Kind}, t.leadToWait(w)}
			}),
		t.causes(c.Waits),
		newTable(t, "Critical path across ranks", c.CriticalPath, []column{{"Time", "time"}, {"Share", "share"}, rankColumn}, []string{"Doing", "Host"},
			func(s model.PathShare) cells {
				share := float64(s.Time) / float64(max(c.Total.CriticalPath, 1))
				return cells{[]float64{float64(s.Time), share, float64(s.Rank)}, []string{words.Doing(s.Doing), s.Host}, t.leadToDoing(s.Doing)}
			}),
		t.rankTimes(c.Ranks),
		newTable(t, "Messages between ranks", t.r.Messages,
			[]column{{"Bytes", "bytes"}, {"Count", "count"}}, []string{"Ranks"},
			func(m model.Traffic) cells {
				return cells{floats(m.Bytes, m.Count), []string{fmt.Sprint("rank ", m.From, " to rank ", m.To)}, t.leadToTraffic(m)}
			}),
	}
}

// leadToDoing leads to the span, or for code that has none to the rank.
func (t tabler) leadToDoing(d model.Doing) lead {
	if d.In != nil {
		return t.leadToSpanOfRank(*d.In, d.Rank)
	}
	return t.leadToRank(d.Rank)
}

func (t tabler) causes(waits []model.Wait) table {
	type causeOf struct {
		*model.Cause
		wait *model.Wait
	}
	var causes []causeOf
	for i, w := range waits {
		for k := range w.Causes {
			causes = append(causes, causeOf{&w.Causes[k], &waits[i]})
		}
	}
	lists.SortBy(causes, func(c causeOf) time.Duration { return c.Waited })
	return newTable(t, "Root causes of waits", causes,
		append(columns("time", "Others waited", "Indirectly"), rankColumn), []string{"Doing", "Host", "Waiting call", "Kind"},
		func(c causeOf) cells {
			texts := []string{words.Doing(c.Doing), c.Host, c.wait.Call.Label(), c.wait.Kind}
			return cells{append(floats(c.Waited, c.Indirect), float64(c.Rank)), texts, t.leadToCause(*c.wait, c.Rank)}
		})
}

func (t tabler) rankTimes(ranks []model.RankTime) table {
	times := newTable(t, "Each rank's time", lists.TopRanks(ranks, t.top),
		append([]column{rankColumn}, columns("time", "Outside MPI", "Waiting", "Transfer", "Unsplit", "Files", "Set-up", "Caused")...), []string{"Host"},
		func(r model.RankTime) cells {
			numbers := append(floats(r.Rank), floats(r.Outside, r.Waiting, r.Transfer, r.Unsplit, r.Files, r.Setup, r.Caused)...)
			return cells{numbers, []string{r.Host}, t.leadToRank(r.Rank)}
		})
	times.More = len(ranks) - len(times.Rows)
	return times
}
