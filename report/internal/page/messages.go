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

func communicationTables(r *model.Result, top int) []table {
	c := r.Communication
	if c == nil {
		return nil
	}
	stuck := lists.Largest(c.Stuck, 0, lists.Nearness)
	return []table{
		newTable("Where each rank was when the job ended", stuck, top, []column{rankColumn, {"For", "time"}}, []string{"In", "Waiting for", "Host"},
			func(s model.Stuck) row {
				return row{[]float64{float64(s.Rank), float64(s.For)}, []string{text.Whereabouts(s), text.Awaited(s), s.Host}}
			}),
		newTable("MPI calls", c.Calls, top,
			slices.Concat(columns("time", "Total", "Waiting", "Transfer", "Unsplit"), columns("count", "Count", "Messages", "Tiny"),
				columns("bytes", "Sent", "Received")), constructTitles(),
			func(s model.CallSite) row {
				numbers := append(floats(s.Total, s.Waiting, s.Transfer, s.Unsplit), floats(s.Count, s.Messages, s.Tiny, s.Sent, s.Received)...)
				return row{numbers, constructTexts(s.Construct)}
			}),
		newTable("Waits for other ranks", c.Waits, top,
			slices.Concat(columns("time", "Waited", "Most of one rank", "Longest call"), columns("count", "Calls", "Ranks")), []string{"Call", "Kind"},
			func(w model.Wait) row {
				return row{append(floats(w.Waited, w.Longest, w.Worst), float64(w.Count), float64(w.Ranks)), []string{w.Call.Label(), w.Kind}}
			}),
		causeTable(c.Waits, top),
		newTable("Critical path across ranks", c.CriticalPath, top, []column{{"Time", "time"}, {"Share", "share"}, rankColumn}, []string{"Doing", "Host"},
			func(s model.PathShare) row {
				share := float64(s.Time) / float64(max(c.Total.CriticalPath, 1))
				return row{[]float64{float64(s.Time), share, float64(s.Rank)}, []string{words.Doing(s.Doing), s.Host}}
			}),
		rankTimeTable(c.Ranks, top),
		newTable("Messages between ranks", r.Messages, top,
			[]column{{"Bytes", "bytes"}, {"Count", "count"}}, []string{"Ranks"},
			func(t model.Traffic) row {
				return row{floats(t.Bytes, t.Count), []string{fmt.Sprint(t.From, " to ", t.To)}}
			}),
	}
}

func causeTable(waits []model.Wait, top int) table {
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
	return newTable("Root causes of waits", causes, top,
		append(columns("time", "Others waited", "Indirectly"), rankColumn), []string{"Doing", "Host", "Waiting call", "Kind"},
		func(c causeOf) row {
			return row{append(floats(c.Waited, c.Indirect), float64(c.Rank)), []string{words.Doing(c.Doing), c.Host, c.wait.Call.Label(), c.wait.Kind}}
		})
}

func rankTimeTable(ranks []model.RankTime, top int) table {
	t := newTable("Each rank's time", lists.TopRanks(ranks, top), top,
		append([]column{rankColumn}, columns("time", "Outside MPI", "Waiting", "Transfer", "Unsplit", "Files", "Set-up", "Caused")...), []string{"Host"},
		func(r model.RankTime) row {
			return row{append(floats(r.Rank), floats(r.Outside, r.Waiting, r.Transfer, r.Unsplit, r.Files, r.Setup, r.Caused)...), []string{r.Host}}
		})
	t.More = len(ranks) - len(t.Rows)
	return t
}
