package page

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/report/model"
)

// table has its numbers apart from its texts. A column's unit is one of the keys of formats in web/base/units.js.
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
	Numbers []float64   `json:"numbers"`
	Texts   []nameIndex `json:"texts"`
	Lead    lead        `json:"lead"`
}

// cells are a row whose texts are as the trace has them.
type cells struct {
	numbers []float64
	texts   []string
	lead    lead
}

// blank stands for a number that a row does not have.
const blank = -1

// tabler makes the tables of a result, with at most top rows each.
type tabler struct {
	*data
	r   *model.Result
	top int
}

func (d *data) addTables(r *model.Result, top int) {
	t := tabler{d, r, top}
	all := slices.Concat([]table{t.spans()}, t.functions(), []table{t.losses()}, t.communication(), t.overRanks(), t.threads(), t.graphs(), t.memory())
	d.Tables = slices.DeleteFunc(all, func(t table) bool { return len(t.Rows) == 0 })
}

func newTable[T any](t tabler, title string, list []T, numbers []column, texts []string, of func(T) cells) table {
	made := table{Title: title, Numbers: numbers, Texts: texts, Rows: []row{}}
	for _, entry := range lists.First(list, t.top) {
		c := of(entry)
		r := row{Numbers: c.numbers, Texts: []nameIndex{}, Lead: c.lead}
		for _, text := range c.texts {
			r.Texts = append(r.Texts, t.name(text))
		}
		made.Rows = append(made.Rows, r)
	}
	made.More = len(list) - len(made.Rows)
	return made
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

func (t tabler) spans() table {
	r := t.r
	titles := slices.Concat(columns("time", "Self", "Total", "Median", "P99", "Max"), columns("moment", "Slowest at"),
		columns("count", "Count", "Truncated"), columns("share", "Imbalance"))
	hasErrors := slices.ContainsFunc(r.Spans, func(s model.Span) bool { return s.Errors > 0 })
	if hasErrors {
		titles = append(titles, column{"Errors", "count"})
	}
	spans := newTable(t, "Spans", r.Spans, titles, constructTitles(),
		func(s model.Span) cells {
			imbalance := float64(blank)
			if s.Imbalance != nil {
				imbalance = *s.Imbalance
			}
			numbers := append(floats(s.Self, s.Total, s.P50, s.P99, s.Max, s.Slowest.At), float64(s.Count), float64(s.Truncated), imbalance)
			if hasErrors {
				numbers = append(numbers, float64(s.Errors))
			}
			texts := constructTexts(s.Construct)
			if s.By != nil {
				texts[0] += " [" + words.By(s, r.By) + "]"
			}
			return cells{numbers, texts, t.leadToGroup(s)}
		})
	spans.More += r.SpansLeftOut
	return spans
}

// leadToGroup leads to the longest span of a row, which may have only some of its construct's.
func (t tabler) leadToGroup(s model.Span) lead {
	if isPart := len(t.r.By)+len(t.r.Where) > 0; isPart {
		return t.leadToSlowest(&s)
	}
	return t.leadToConstruct(s.Construct)
}

func (t tabler) overRanks() []table {
	r := t.r
	if r.Job == nil {
		return nil
	}
	ranks := newTable(t, "Ranks", r.Job.Spans,
		slices.Concat(columns("time", "Min", "Mean", "Max"), columns("id", "Slowest rank")), constructTitles("Its host"),
		func(s model.OverRanks) cells {
			return cells{append(floats(s.Min, s.Mean, s.Max), float64(s.SlowestRank)), constructTexts(s.Construct, s.SlowestHost), t.leadToSpanOfRank(s.Construct, s.SlowestRank)}
		})
	ranks.More += r.Job.SpansLeftOut
	return []table{ranks}
}

// newProcessTable is [newTable] for entries of processes. It adds their PIDs, and in a job their ranks and hosts.
func newProcessTable[T any](t tabler, title string, list []T, numbers []column, texts []string, of func(T) (cells, process)) table {
	r := t.r
	numbers = append(numbers, column{"PID", "id"})
	if r.Job != nil {
		numbers = append(numbers, column{"Rank", "id"})
		texts = append(texts, "Host")
	}
	return newTable(t, title, list, numbers, texts, func(entry T) cells {
		c, p := of(entry)
		c.numbers = append(c.numbers, float64(p.pid))
		if r.Job != nil {
			rank := *cmp.Or(p.rank, new(blank))
			c.numbers = append(c.numbers, float64(rank))
			c.texts = append(c.texts, p.host)
		}
		return c
	})
}

type process struct {
	pid  int
	rank *int
	host string
}

func (t tabler) threads() []table {
	r := t.r
	times := []string{"Work", "Wait", "Overhead", "Idle"}
	if len(r.Selection.Streams)+len(r.Selection.Names) > 0 {
		times = append(times, "Elsewhere")
	}
	return []table{
		newProcessTable(t, "Threads", r.Threads, columns("time", times...), []string{"Thread"},
			func(h model.Thread) (cells, process) {
				numbers := floats(h.Work, h.Wait, h.Overhead, h.Idle, h.Elsewhere)[:len(times)]
				return cells{numbers, []string{cmp.Or(h.Device, h.Name)}, t.leadToThread(h)}, process{h.PID, h.Rank, h.Host}
			}),
		newProcessTable(t, "Scheduling", slices.DeleteFunc(slices.Clone(r.Threads), func(t model.Thread) bool { return t.Scheduling == nil }),
			slices.Concat(columns("time", "Running", "Waiting for a CPU", "Blocked", "System"), columns("count", "Faults", "Major faults")),
			[]string{"Thread", "CPUs"},
			func(h model.Thread) (cells, process) {
				s := h.Scheduling
				numbers := slices.Concat(floats(s.Running, s.Queued, s.Blocked, s.System), floats(s.MinorFaults+s.MajorFaults, s.MajorFaults))
				return cells{numbers, []string{h.Name, s.CPUs}, t.leadToThread(h)}, process{h.PID, h.Rank, h.Host}
			}),
		newTable(t, "Imbalance", r.Teams,
			slices.Concat(columns("time", "Cost", "Idlest", "Mean", "Busiest"), columns("share", "Imbalance"), columns("count", "Threads", "Runs")),
			constructTitles(),
			func(m model.Team) cells {
				numbers := append(floats(m.Cost, m.Least, m.Mean, m.Most), m.Imbalance(), float64(m.Threads), float64(m.Phases))
				return cells{numbers, constructTexts(m.Construct), t.leadToTeam(m)}
			}),
		newTable(t, "Blame", r.Blame, columns("time", "Cost", "Others waited", "Ran"), constructTitles("Cause"),
			func(b model.Blame) cells {
				return cells{floats(b.Cost, b.Waited, b.Ran), constructTexts(b.Construct, words.Cause(b)), t.leadToBlame(b)}
			}),
	}
}

func (t tabler) graphs() []table {
	r := t.r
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
		newTable(t, "Task graphs", r.Graphs,
			slices.Concat(columns("time", "Work", "Critical path"), columns("ratio", "Parallelism"), columns("count", "Tasks", "Edges")), constructTitles(),
			func(g model.Graph) cells {
				numbers := append(floats(g.Work, g.CriticalPath), g.Parallelism, float64(g.Tasks), float64(g.Edges))
				return cells{numbers, constructTexts(g.Construct), t.leadToConstruct(g.Construct)}
			}),
		newTable(t, "On the critical paths", shares, []column{{"Time", "time"}, {"Tasks", "count"}}, constructTitles("Graph"),
			func(s shareOf) cells {
				return cells{[]float64{float64(s.Time), float64(s.Count)}, constructTexts(s.Construct, s.graph.Label()), t.leadToLoss(model.Loss{Cause: model.LossCriticalPath, Place: s.Place})}
			}),
	}
}

func (t tabler) memory() []table {
	r := t.r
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
		newProcessTable(t, "Allocations", labels,
			slices.Concat(columns("bytes", "At the peak", "Most", "Allocated", "At the end"), columns("count", "Allocations", "Frees")),
			[]string{"Name", "Where", "Space", "Note"},
			func(l labelIn) (cells, process) {
				numbers := floats(l.AtPeak, l.Most, l.Allocated, l.Live, l.Allocations, l.Frees)
				texts := []string{l.Name, l.Location(), l.space.Name, words.StillLive(l.Label)}
				return cells{numbers, texts, t.leadToPlace(l.Place)}, process{l.space.PID, l.space.Rank, l.space.Host}
			}),
		newTable(t, "Transfers", r.Transfers, append(columns("count", "Repeats"), flowColumns...), constructTitles("From", "To"),
			func(c model.Transfer) cells {
				texts := constructTexts(c.Construct, words.Source(c), words.Destination(c))
				return cells{append(floats(c.Repeats), flow(c.Flow)...), texts, t.leadToConstruct(c.Construct)}
			}),
		newTable(t, "Copies between spaces", r.Routes, flowColumns, []string{"From", "To", "Note"},
			func(route model.Route) cells {
				note := ""
				if route.LaunchOnly {
					note = "launch only"
				}
				return cells{flow(route.Flow), []string{route.From, route.To, note}, t.leadToRoute(route)}
			}),
	}
}

// leadToRoute leads to a copy of the construct that moved most along it.
func (t tabler) leadToRoute(route model.Route) lead {
	for _, c := range t.r.Transfers {
		if c.From == route.From && c.To == route.To && !c.Fill {
			return t.leadToConstruct(c.Construct)
		}
	}
	return nowhere
}
