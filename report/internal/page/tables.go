package page

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

// table has its numbers first, as in the terminal. A column's unit is one of the
// keys of formats in web/base/units.js.
type table struct {
	Title   string   `json:"title"`
	Numbers []column `json:"numbers"`
	Texts   []string `json:"texts"`
	Rows    []row    `json:"rows"`
	More    int      `json:"more"`
}

type column struct {
	Title string `json:"title"`
	Unit  string `json:"unit"`
}

type row struct {
	Numbers []float64 `json:"numbers"`
	Texts   []string  `json:"texts"`
}

// blank stands for a number that a row does not have.
const blank = -1

func newTable[T any](title string, list []T, top int, numbers []column, texts []string, of func(T) row) table {
	t := table{Title: title, Numbers: numbers, Texts: texts, Rows: []row{}}
	for _, entry := range lists.First(list, top) {
		r := of(entry)
		for i := range r.Texts {
			r.Texts[i] = shorten(r.Texts[i])
		}
		t.Rows = append(t.Rows, r)
	}
	t.More = len(list) - len(t.Rows)
	return t
}

func columns(unit string, titles ...string) (all []column) {
	for _, title := range titles {
		all = append(all, column{title, unit})
	}
	return all
}

func floats[N time.Duration | uint64 | int](numbers ...N) (all []float64) {
	for _, n := range numbers {
		all = append(all, float64(n))
	}
	return all
}

func constructTitles(more ...string) []string {
	return append([]string{"Name", "Where", "Kind"}, more...)
}

func constructTexts(c model.Construct, more ...string) []string {
	return append([]string{c.Title(), c.Location(), words.Sort(c)}, more...)
}

func tables(r *model.Result, top int) []table {
	all := slices.Concat([]table{spanTable(r, top)}, functionTables(r, top), communicationTables(r, top), rankTables(r, top),
		threadTables(r, top), graphTables(r, top), memoryTables(r, top))
	return slices.DeleteFunc(all, func(t table) bool { return len(t.Rows) == 0 })
}

func spanTable(r *model.Result, top int) table {
	spans := newTable("Spans", r.Spans, top,
		slices.Concat(columns("time", "Self", "Total", "Median", "P99", "Max"), columns("moment", "Slowest at"),
			columns("count", "Count", "Truncated"), columns("share", "Imbalance")), constructTitles(),
		func(s model.Span) row {
			imbalance := float64(blank)
			if s.Imbalance != nil {
				imbalance = *s.Imbalance
			}
			numbers := append(floats(s.Self, s.Total, s.P50, s.P99, s.Max, s.Slowest.At), float64(s.Count), float64(s.Truncated), imbalance)
			return row{numbers, constructTexts(s.Construct)}
		})
	spans.More += r.SpansLeftOut
	return spans
}

func rankTables(r *model.Result, top int) []table {
	if r.Job == nil {
		return nil
	}
	ranks := newTable("Ranks", r.Job.Spans, top,
		slices.Concat(columns("time", "Min", "Mean", "Max"), columns("count", "Slowest rank")), constructTitles("Its host"),
		func(s model.OverRanks) row {
			return row{append(floats(s.Min, s.Mean, s.Max), float64(s.SlowestRank)), constructTexts(s.Construct, s.SlowestHost)}
		})
	ranks.More += r.Job.SpansLeftOut
	return []table{ranks}
}

// newProcessTable is [newTable] for entries of processes. It adds their PIDs, and in a job their ranks and hosts.
func newProcessTable[T any](r *model.Result, title string, list []T, top int, numbers []column, texts []string, of func(T) (row, process)) table {
	numbers = append(numbers, column{"PID", "id"})
	if r.Job != nil {
		numbers = append(numbers, column{"Rank", "id"})
		texts = append(texts, "Host")
	}
	return newTable(title, list, top, numbers, texts, func(entry T) row {
		cells, p := of(entry)
		cells.Numbers = append(cells.Numbers, float64(p.pid))
		if r.Job != nil {
			rank := *cmp.Or(p.rank, new(blank))
			cells.Numbers = append(cells.Numbers, float64(rank))
			cells.Texts = append(cells.Texts, p.host)
		}
		return cells
	})
}

type process struct {
	pid  int
	rank *int
	host string
}

func threadTables(r *model.Result, top int) []table {
	times := []string{"Work", "Wait", "Overhead", "Idle"}
	if len(r.Selection.Streams)+len(r.Selection.Names) > 0 {
		times = append(times, "Elsewhere")
	}
	return []table{
		newProcessTable(r, "Threads", r.Threads, top, columns("time", times...), []string{"Thread"},
			func(t model.Thread) (row, process) {
				return row{floats(t.Work, t.Wait, t.Overhead, t.Idle, t.Elsewhere)[:len(times)], []string{t.Name}}, process{t.PID, t.Rank, t.Host}
			}),
		newProcessTable(r, "Scheduling", slices.DeleteFunc(slices.Clone(r.Threads), func(t model.Thread) bool { return t.Scheduling == nil }), top,
			slices.Concat(columns("time", "Running", "Waiting for a CPU", "Blocked", "System"), columns("count", "Faults", "Major faults")),
			[]string{"Thread", "CPUs"},
			func(t model.Thread) (row, process) {
				s := t.Scheduling
				numbers := slices.Concat(floats(s.Running, s.Queued, s.Blocked, s.System), floats(s.MinorFaults+s.MajorFaults, s.MajorFaults))
				return row{numbers, []string{t.Name, s.CPUs}}, process{t.PID, t.Rank, t.Host}
			}),
		newTable("Imbalance", r.Teams, top,
			slices.Concat(columns("time", "Cost", "Idlest", "Mean", "Busiest"), columns("share", "Imbalance"), columns("count", "Threads", "Runs")),
			constructTitles(),
			func(t model.Team) row {
				return row{append(floats(t.Cost, t.Least, t.Mean, t.Most), t.Imbalance(), float64(t.Threads), float64(t.Phases)), constructTexts(t.Construct)}
			}),
		newTable("Blame", r.Blame, top, columns("time", "Cost", "Others waited", "Ran"), constructTitles("Cause"),
			func(b model.Blame) row {
				return row{floats(b.Cost, b.Waited, b.Ran), constructTexts(b.Construct, words.Cause(b))}
			}),
	}
}

func graphTables(r *model.Result, top int) []table {
	type shareOf struct {
		model.Share
		graph *model.Graph
	}
	var shares []shareOf
	for i, g := range r.Graphs {
		for _, s := range g.Shares {
			shares = append(shares, shareOf{s, &r.Graphs[i]})
		}
	}
	return []table{
		newTable("Task graphs", r.Graphs, top,
			slices.Concat(columns("time", "Work", "Critical path"), columns("ratio", "Parallelism"), columns("count", "Tasks", "Edges")), constructTitles(),
			func(g model.Graph) row {
				return row{append(floats(g.Work, g.CriticalPath), g.Parallelism, float64(g.Tasks), float64(g.Edges)), constructTexts(g.Construct)}
			}),
		newTable("On the critical paths", shares, top, []column{{"Time", "time"}, {"Tasks", "count"}}, constructTitles("Graph"),
			func(s shareOf) row {
				return row{[]float64{float64(s.Time), float64(s.Count)}, constructTexts(s.Construct, s.graph.Label())}
			}),
	}
}

func memoryTables(r *model.Result, top int) []table {
	type labelIn struct {
		model.Label
		space *model.Space
	}
	var labels []labelIn
	for i, space := range r.Memory {
		for _, l := range space.Labels {
			labels = append(labels, labelIn{l, &r.Memory[i]})
		}
	}
	flowColumns := []column{{"Bytes", "bytes"}, {"Time", "time"}, {"Rate", "rate"}, {"Count", "count"}}
	flow := func(f model.Flow) []float64 {
		return []float64{float64(f.Bytes), float64(f.Time), cmp.Or(f.Rate, blank), float64(f.Count)}
	}
	return []table{
		newProcessTable(r, "Allocations", labels, top,
			slices.Concat(columns("bytes", "At the peak", "Most", "Allocated", "At the end"), columns("count", "Allocations", "Frees")),
			[]string{"Name", "Where", "Space", "Note"},
			func(l labelIn) (row, process) {
				numbers := floats(l.AtPeak, l.Most, l.Allocated, l.Live, l.Allocations, l.Frees)
				texts := []string{l.Name, l.Location(), l.space.Name, words.StillLive(l.Label)}
				return row{numbers, texts}, process{l.space.PID, l.space.Rank, l.space.Host}
			}),
		newTable("Transfers", r.Transfers, top, append(columns("count", "Repeats"), flowColumns...), constructTitles("From", "To"),
			func(t model.Transfer) row {
				return row{append(floats(t.Repeats), flow(t.Flow)...), constructTexts(t.Construct, words.Source(t), words.Destination(t))}
			}),
		newTable("Copies between spaces", r.Routes, top, flowColumns, []string{"From", "To", "Note"},
			func(route model.Route) row {
				note := ""
				if route.LaunchOnly {
					note = "launch only"
				}
				return row{flow(route.Flow), []string{route.From, route.To, note}}
			}),
	}
}
