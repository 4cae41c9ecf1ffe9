package analysis

// What the ledger of lost time is made from.

import (
	"cmp"
	"time"

	"github.com/weft/weft/internal/analysis/findings"
	"github.com/weft/weft/internal/analysis/losses"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/waits"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/report/model"
)

// ledger takes a report that lacks only its efficiency, its losses and its findings.
func (s *Summary) ledger(r *model.Result, evidence findings.Evidence, acrossRanks waits.Result, lacksStart bool) losses.Ledger {
	run := losses.Run{
		Window: r.Window, Processes: evidence.Overlap, Threads: s.ofThreads(lacksStart),
		Ranks:   losses.Ranks{Length: acrossRanks.Length, Communication: r.Communication, Calls: s.calls()},
		Crowded: findings.CrowdedShare(r, evidence),
	}
	run.Ranks.Efficiency, run.Scheduling = findings.WithoutQueued(r, evidence, acrossRanks.Efficiency)
	if ofThreads := run.Threads.Efficiency; ofThreads != nil {
		run.Scheduling = cmp.Or(run.Scheduling, ofThreads.Scheduling)
	}
	if !lacksStart {
		run.Steady = s.steadyState(evidence.Active)
	}
	ledger := losses.Settle(run)
	if ledger.Efficiency != nil && r.Job != nil && r.Job.Ranks > 1 {
		ledger.Efficiency.Ranks = r.Job.Ranks
	}
	return ledger
}

// ofThreads returns what the teams lost, or else a pool, or else forks.
func (s *Summary) ofThreads(lacksStart bool) losses.Threads {
	ofTeams := s.teams.OfTeams(!lacksStart)
	wasInUnknownRegion := lacksStart && !s.Rows.Narrowed() && ofTeams.Length+ofTeams.Delayed < s.windowSeen()/2
	if ofTeams.Efficiency != nil && !wasInUnknownRegion {
		return ofTeams
	}
	if len(s.processes) == 1 {
		if ofPool := s.teams.OfPool(); ofPool.Efficiency != nil {
			return ofPool
		}
	}
	return s.teams.OfForks()
}

func (s *Summary) calls() map[model.Construct]*rows.Row {
	calls := make(map[model.Construct]*rows.Row)
	for _, row := range s.Rows.All {
		if row.Class.Role.IsLibraryCall() {
			calls[row.Construct()] = row
		}
	}
	return calls
}

func (s *Summary) steadyState(active time.Duration) (steady losses.SteadyState) {
	processes := float64(max(len(s.processes), 1))
	for _, row := range s.Rows.All {
		switch row.Class.Role {
		case traits.Region, traits.Unit, traits.Communication:
			steady.Consider(row, float64(row.Count)/max(processes, row.Overlap()), row.Total, active)
		}
	}
	for row, phases := range s.teams.Phases {
		steady.Consider(row, float64(phases.Count)/processes, phases.Total, active)
	}
	return steady
}
