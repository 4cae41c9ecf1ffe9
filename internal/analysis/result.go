package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/findings"
	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/ranks"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/internal/analysis/timeline"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report/model"
)

// Result returns the report, with what the replay says of the trace as a whole. Unless
// top is 0, no more of a list will be shown.
func (s *Summary) Result(trace recording.Summary, top int) *model.Result {
	r := &model.Result{
		Skipped: trace.Skipped, Discarded: trace.Discarded, Exit: trace.Exit,
		Complete: trace.Complete, Unfinished: trace.Unfinished, Lost: trace.Lost,
		Notifications: trace.Notifications, Inferred: s.inferred,
		Wall: trace.Wall, Stalled: trace.Stalled, Overhead: s.overhead, Notes: append([]string{}, trace.Notes...),
		Only: trace.Only, Exclude: trace.Exclude, Selection: s.options.Selection,
		Graphs: s.graphs.Result(), Memory: s.Memory.Result(),
		Transfers: s.transfers.ByLabel(), Routes: s.transfers.ByRoute(),
	}
	from, to := r.Selection.Window()
	r.Window = max(0, min(to, max(trace.Wall, s.latest))-from)
	r.Threads = s.threads(from, from+r.Window)
	s.addWithin(r)
	s.addMetrics(r)
	r.TopDown, r.BottomUp = s.functions.Views(s.Rows)
	r.Functions, r.Sampling = s.functions.Result()
	s.addSpans(r, rowsToKeep(top))
	comparison := s.addJob(r, trace.Ranks, rowsToKeep(top))
	job := s.cores.Job(len(s.processes) > 0)
	if s.Picture != nil {
		s.Exchanges = new(timeline.Exchanges)
	}
	acrossRanks := s.waits.Result(s.options.Logs, s.Exchanges)
	r.Messages = acrossRanks.Messages
	r.Communication = acrossRanks.Communication
	r.Notes = append(r.Notes, acrossRanks.Notes...)
	if r.Communication != nil {
		r.Communication.Total = totalOf(r.Communication)
		r.Communication.Queued = job.QueuedInCalls()
		r.Communication.Ending, r.Communication.Stuck = s.stuck.Result(trace)
		r.Notes = append(r.Notes, s.notesOfPauses(r.Communication.Total.Ranks)...)
	}
	r.ProcessTime = s.processTime(r, trace.StoppedEarly)
	if trace.StoppedEarly {
		r.Notes = append(r.Notes, "reading stopped soon after the window, so events, losses and overhead are counted only that far")
	}

	active, overlap := s.overlap(r.Window)
	byConstruct := s.teams.Result(overlap)
	r.Teams = make([]model.Team, len(byConstruct))
	for i, t := range byConstruct {
		r.Teams[i] = t.Team
	}
	r.Blame = s.teams.Ledger.Result(overlap, r.Window)
	lacksStart := s.resumed || trace.Skipped > 0
	if lacksStart {
		r.Blame = slices.DeleteFunc(r.Blame, func(b model.Blame) bool { return b.Cause == model.CauseStartup })
	}
	for _, row := range s.Rows.All {
		if row.Threw && row.Selected {
			r.Notes = append(r.Notes, row.Place().Label()+" threw an exception or was interrupted, so its time may include what ran next; no finding is based on it")
		}
	}
	evidence := findings.Evidence{
		Rows: s.Rows.All, Teams: s.teams, Ranks: comparison, Labels: s.Memory.Labels, Active: active, Overlap: overlap, Stalls: s.stallsByRank(),
		Cores: job, ByConstruct: byConstruct, Functions: s.functions, Requests: s.requests, Clocks: s.clocks(),
		Runtimes: s.Metrics.Runtimes(),
	}
	evidence.Ledger = s.ledger(r, evidence, acrossRanks, lacksStart)
	r.Efficiency, r.Losses = evidence.Ledger.Efficiency, evidence.Ledger.Result()
	if r.Job != nil && r.Discarded == 0 { // or else the ranks' traces are of different stretches
		r.Job.Slow = findings.SlowRank(r, evidence)
	}
	r.Findings = findings.Judge(r, evidence)
	if r.Job != nil {
		r.Job.Slow = comparison.AsRecorded(r.Job.Slow)
	}
	s.answerQuery(r, rowsToKeep(top))
	return r
}

func (s *Summary) addMetrics(r *model.Result) {
	all, notes := s.Metrics.Result(r.Window)
	r.Metrics = all
	r.Notes = append(r.Notes, notes...)
}

// spareRows is how many more are kept of a long list than will be shown. A view may fold some away.
const spareRows = 4096

// rowsToKeep returns 0 for all.
func rowsToKeep(top int) int {
	if top == 0 {
		return 0
	}
	return top + spareRows
}

// addSpans adds the selected rows that have spans, by self time. If it need not keep all,
// it keeps those with the most self time or the most in total, by which kernels are ranked.
func (s *Summary) addSpans(r *model.Result, keep int) {
	shown := slices.DeleteFunc(slices.Clone(s.Rows.All), func(row *rows.Row) bool { return row.Count == 0 || !row.Selected })
	if all := len(shown); keep > 0 && all/2 > keep {
		bySelf := lists.Largest(shown, keep, func(row *rows.Row) time.Duration { return row.Self })
		byTotal := lists.Largest(shown, keep, func(row *rows.Row) time.Duration { return row.Time() })
		shown = slices.Concat(bySelf, byTotal)
		slices.SortFunc(shown, func(a, b *rows.Row) int { return cmp.Compare(a.Index, b.Index) })
		shown = slices.Compact(shown)
		r.SpansLeftOut = all - len(shown)
	}
	lists.SortBy(shown, func(row *rows.Row) time.Duration { return row.Self })
	moved, clocks := s.transfers.BytesByRow(), s.clocks()
	r.Spans = make([]model.Span, len(shown))
	r.Covered = make([]time.Duration, len(shown))
	for i, row := range shown {
		r.Spans[i] = row.Span()
		r.Spans[i].Bytes += moved[row]
		r.Covered[i] = row.Covered()
		r.Spans[i].Slowest.At = clocks[row.Slowest.Process].Began(row.Slowest.Begin)
	}
}

func (s *Summary) addJob(r *model.Result, chosen []recording.RankRange, keep int) (comparison *ranks.Comparison) {
	r.Job, comparison = s.ranks.Result(s.Rows, chosen, keep)
	if r.Job != nil && r.Job.Missing != "" {
		r.Notes = append(r.Notes, "these traces have no spans of ranks "+r.Job.Missing+" of the job")
	}
	return comparison
}

// threads splits, for each track, the part of the window that its own recording covers.
// So other files do not change its row.
func (s *Summary) threads(from, to time.Duration) []model.Thread {
	processes, others := s.processes, s.otherTracks
	if len(processes) == 0 {
		processes, others.Work = s.spanless, s.spanlessOthers
	}
	ends := make(map[[2]time.Duration]time.Duration) // a device's spans may pass the end of a recording
	recordingOf := func(p processSummary) [2]time.Duration { return [2]time.Duration{p.RecordedFrom, p.RecordedUntil} }
	for _, p := range processes {
		ends[recordingOf(p)] = max(ends[recordingOf(p)], cmp.Or(p.RecordedUntil, to), p.latest)
	}
	all := []model.Thread{}
	for _, p := range processes {
		covered := max(0, min(to, ends[recordingOf(p)])-max(from, p.RecordedFrom))
		if p.clock != nil {
			covered = p.clock.Length()
		}
		for _, t := range p.threads {
			if t.Scheduling != nil { // the system may have seen it a moment longer
				t.Wait = min(t.Wait, covered)
				t.Work = max(0, min(t.Work, covered-t.Wait-t.Overhead))
			}
			rest := covered - t.Work - t.Wait - t.Overhead
			if s.Rows.Narrowed() {
				t.Elsewhere = rest - t.Idle
			} else {
				t.Idle = rest
			}
			all = append(all, t)
		}
	}
	if others.Work+others.Wait+others.Overhead > 0 {
		others.Name, others.Others = "all other tracks", true
		all = append(all, others)
	}
	return all
}

// overlap returns how much of a window is left without the gaps between processes, as
// between runs in separate files; and how many ran at a time in that, on average and at least 1.
func (s *Summary) overlap(window time.Duration) (active time.Duration, processes float64) {
	var lives []spans.Life
	for _, p := range s.processes {
		lives = append(lives, p.life)
	}
	slices.SortFunc(lives, func(a, b spans.Life) int { return cmp.Compare(a.First, b.First) })
	active = window
	var lived, reached time.Duration
	for i, life := range lives {
		if i > 0 && life.First > reached && s.options.Within == nil { // which has left those out
			active -= life.First - reached
		}
		lived += life.Last - life.First
		reached = max(reached, life.Last)
	}
	return active, max(1, float64(lived)/float64(max(active, 1)))
}

// processTime returns the time that the overhead is a share of, or 0 if that is the wall time.
func (s *Summary) processTime(r *model.Result, stoppedEarly bool) (sum time.Duration) {
	for _, p := range s.processes {
		sum += p.ownTime
	}
	severalRanks := r.Job != nil && r.Job.Ranks > 1
	sideBySide := len(s.processes) > 1 && sum > r.Wall
	if severalRanks || sideBySide || stoppedEarly {
		return sum
	}
	return 0
}
