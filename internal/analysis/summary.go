package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/cores"
	"github.com/weft/weft/internal/analysis/functions"
	"github.com/weft/weft/internal/analysis/graph"
	"github.com/weft/weft/internal/analysis/memory"
	"github.com/weft/weft/internal/analysis/metrics"
	"github.com/weft/weft/internal/analysis/ranks"
	"github.com/weft/weft/internal/analysis/requests"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/analysis/stuck"
	"github.com/weft/weft/internal/analysis/teams"
	"github.com/weft/weft/internal/analysis/timeline"
	"github.com/weft/weft/internal/analysis/waits"
	"github.com/weft/weft/internal/trace"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Summary is all that the report needs of one or more processes.
type Summary struct {
	Rows    *rows.Set
	Memory  *memory.Summary
	Metrics metrics.Summary
	Picture *timeline.Picture // nil unless it was asked for
	// Exchanges goes with the picture. [Summary.Result] fills it in.
	Exchanges *timeline.Exchanges

	options   Options
	processes []processSummary // those that have spans
	teams     *teams.Summary   // its ledger has all the blame
	graphs    *graph.Summary
	transfers *memory.TransferSums
	ranks     *ranks.Summary
	stuck     *stuck.Summary
	requests  *requests.Summary
	waits     waits.Summary
	functions *functions.Profile // nil unless the system has seen something
	cores     cores.Summary
	// spanless has the processes with only threads that no runtime announced. They are shown if no process has spans.
	spanless       []processSummary
	spanlessOthers time.Duration // the work of their threads that have no row

	otherTracks model.Thread // adds up those that were forgotten
	inferred    uint64
	overhead    time.Duration
	latest      time.Duration
	resumed     bool
}

type processSummary struct {
	*stream.Process
	number  int
	life    spans.Life    // within the window
	ownTime time.Duration // from its start to its last notification, whatever the window
	latest  time.Duration
	stalled time.Duration
	clock   *trace.Clock // nil unless its window has gaps
	threads []model.Thread
}

func emptySummary(options Options) *Summary {
	s := &Summary{
		options: options, Rows: rows.NewSet(options.Selection), Memory: memory.NewSummary(options.detailed()),
		teams: new(teams.Summary), graphs: graph.NewSummary(options.detailed()), transfers: new(memory.TransferSums), ranks: new(ranks.Summary),
		stuck: new(stuck.Summary), requests: requests.NewSummary(options.Query),
	}
	if options.Pictured {
		s.Picture = new(timeline.Picture)
	}
	return s
}

// summary shares the rows, the transfers and the picture with the process, and does not change it.
func (p *process) summary() *Summary {
	seen := p.meter.Seen()
	ofTeams, delay := p.teams.Summary(p.locks, p.pool, seen)
	s := &Summary{
		options: p.options, Rows: p.table.Rows, Memory: p.memory.Summary(p.options.detailed()),
		teams: ofTeams, graphs: p.graphs.Summary(p.options.detailed()), transfers: new(p.transfers.Sums), ranks: ranks.Of(p.table, seen.InTeams),
		stuck: p.stuck.Summary(), inferred: p.inferred, overhead: p.overhead, latest: p.latest, resumed: p.table.Resumed,
		waits: waits.Of(p.log.Log(p.latest)), cores: p.meter.Summary(seen, delay, p.goRuntime()), requests: p.requests.Summary,
		Metrics: p.metrics.Summary(),
	}
	if p.functions != nil {
		s.functions = p.functions.Profile()
	}
	if p.timeline != nil {
		s.Picture = p.timeline.Picture(p.graphs.DeclaredSteps)
	}
	if p.timeline != nil && p.table.Clock != nil {
		s.Picture = s.Picture.InTraceTime(p.table.Clock)
	}
	p.addThreads(s, seen)
	return s
}

// goRuntime returns nil unless the process is a Go program.
func (p *process) goRuntime() *cores.Go {
	if !p.isGo {
		return nil
	}
	return &cores.Go{MaxProcs: p.metrics.MaxProcs}
}

func (p *process) addThreads(to *Summary, seen *cores.Seen) {
	threads, others := p.table.Threads()
	seen.Describe(threads, p.table.Rows.Narrowed())
	var unlisted time.Duration
	if !p.table.Rows.Narrowed() {
		threads = append(threads, seen.Plain...)
		unlisted = seen.Unlisted()
	}
	life, hasSpans := p.table.Life()
	switch {
	case hasSpans:
		to.processes = []processSummary{{p.table.Process, p.number, life, p.latest - p.start, p.latest, p.stalled, p.table.Clock, threads}}
		to.otherTracks = others
		to.otherTracks.Work += unlisted
	case len(threads) > 0 || unlisted > 0:
		to.spanless = []processSummary{{Process: p.table.Process, clock: p.table.Clock, threads: threads}}
		to.spanlessOthers = unlisted
	}
}

// merge adds other, which it does not change.
func (s *Summary) merge(other *Summary) {
	merged := s.Rows.Merge(other.Rows)
	s.teams.Merge(other.teams, merged)
	s.graphs.Merge(other.graphs, merged)
	s.transfers.Merge(other.transfers, merged)
	s.ranks.Merge(other.ranks, merged)
	s.stuck.Merge(other.stuck)
	s.requests.Merge(other.requests, s.Rows, merged)
	s.waits.Merge(other.waits, merged)
	s.Memory.Merge(other.Memory)
	s.Metrics.Merge(other.Metrics)
	if other.functions != nil {
		if s.functions == nil {
			s.functions = functions.NewProfile(s.options.Selection)
		}
		s.functions.Merge(other.functions, s.Rows, merged)
	}
	if s.Picture != nil {
		s.Picture.Merge(other.Picture, merged)
	}
	s.cores.Merge(other.cores)
	s.processes = append(s.processes, other.processes...)
	s.spanless = append(s.spanless, other.spanless...)
	s.spanlessOthers += other.spanlessOthers

	s.otherTracks.Work += other.otherTracks.Work
	s.otherTracks.Wait += other.otherTracks.Wait
	s.otherTracks.Overhead += other.otherTracks.Overhead
	s.inferred += other.inferred
	s.overhead += other.overhead
	s.latest = max(s.latest, other.latest)
	s.resumed = s.resumed || other.resumed
}

// sortProcesses puts the processes in order of first appearance, and so their tracks in the picture where ranks do not decide.
func (s *Summary) sortProcesses() {
	slices.SortFunc(s.processes, func(a, b processSummary) int { return cmp.Compare(a.number, b.number) })
	if s.Picture == nil {
		return
	}
	numbers := make(map[*stream.Process]int)
	for _, p := range s.processes {
		numbers[p.Process] = p.number
	}
	slices.SortStableFunc(s.Picture.Tracks, func(a, b *timeline.Track) int {
		return cmp.Or(timeline.CompareRanks(a.Process, b.Process), cmp.Compare(numbers[a.Process], numbers[b.Process]))
	})
}

// Processes returns how many processes have spans.
func (s *Summary) Processes() int { return len(s.processes) }
