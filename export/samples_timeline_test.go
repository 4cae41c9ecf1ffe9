//go:build linux

package export_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/native/perfetto"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/internal/source/sampletest"
	"github.com/weft/weft/subscriber"
)

// sampledStacks is how many samples each thread of a rank of sampledJob has in each stack.
func sampledStacks(rank int) []string {
	app, shell := fmt.Sprint("rank ", rank, ": app on node|"), fmt.Sprint("rank ", rank, ": sh on node|")
	return []string{
		app + "thread 1|main walk walk|4", app + "thread 1|main solve dot|10", app + "thread 1|main solve|2",
		app + awkwardAsText + " 2000|start_thread " + awkwardAsText + "|3", shell + "sh 500|main|1",
	}
}

const schedulingQuery = `select slice.name, ts, dur from slice where category like 'sched/%' and dur > 0 order by ts, dur`

func TestSamplesInPerfetto(t *testing.T) {
	t.Parallel()
	got := perfetto.Ask(t, exportOf(t, export.NewPerfetto, everything, sampledJob(t)...), errorsQuery,
		`with recursive stack(id, names) as (
			select c.id, name from stack_profile_callsite c join stack_profile_frame f on f.id = frame_id where parent_id is null
			union all select c.id, names || ' ' || name from stack join stack_profile_callsite c on parent_id = stack.id
			join stack_profile_frame f on f.id = frame_id)
		select process.name, thread.name, names, count(*) from perf_sample join stack on stack.id = callsite_id
		join thread using (utid) join process using (upid) group by utid, names`,
		`select count(*) from perf_sample p join thread_track t using (utid) join slice s on s.track_id = t.id
		where s.name = 'step' and p.ts between s.ts and s.ts + s.dur`,
		`select distinct m.name from stack_profile_frame f join stack_profile_mapping m on m.id = mapping where f.name = 'start_thread'`)
	assert.Empty(t, got[0])
	assert.ElementsMatch(t, append(sampledStacks(0), sampledStacks(1)...), got[1])
	assert.Equal(t, [][]string{{"24"}, {"/libc.so.6"}}, got[2:])
}

func TestSchedulingInPerfetto(t *testing.T) {
	t.Parallel()
	path := sampledJob(t)[0]
	for name, as := range map[string]format{"perfetto": export.NewPerfetto, "chrome": export.NewChrome} {
		got := perfetto.Ask(t, exportOf(t, as, everything, path), errorsQuery, schedulingQuery)
		assert.Empty(t, got[0], name)
		assert.Equal(t, []string{"mostly waiting for a CPU|0|20000000", "waiting for a CPU|20000000|6000000", "blocked|31000000|8000000"}, got[1], name)

		got = perfetto.Ask(t, exportOf(t, as, subscriber.Selection{From: 22 * ms, To: 33 * ms}, path), errorsQuery, schedulingQuery)
		assert.Empty(t, got[0], name)
		assert.Equal(t, []string{"waiting for a CPU|22000000|4000000", "blocked|31000000|2000000"}, got[1], name)
	}
}

func TestSamplesLeaveTheSlicesAndFlowsAlone(t *testing.T) {
	t.Parallel()
	const slicesQuery = `select category, s.name, coalesce(thread.name, track.name), count(*), sum(ts), sum(dur), sum(depth) from slice s
		join track on track.id = s.track_id left join thread_track on thread_track.id = track.id left join thread using (utid)
		where category not like 'sched/%' and category not like 'sample/%' group by 1, 2, 3`
	paths := append(traces(t), simulate(t, mpitest.Job{Ranks: 3}, exchange)...)
	sampled := sampletest.Everywhere(t, paths...)
	for name, as := range map[string]format{"perfetto": export.NewPerfetto, "chrome": export.NewChrome} {
		without := perfetto.Ask(t, exportOf(t, as, everything, paths...), errorsQuery, slicesQuery, flowsQuery)
		assert.Equal(t, without, perfetto.Ask(t, exportOf(t, as, everything, sampled...), errorsQuery, slicesQuery, flowsQuery), name)
	}
}

func TestSamplesInChromesJSON(t *testing.T) {
	type thread struct{ PID, TID int }
	var trace struct {
		TraceEvents []struct {
			thread
			Name string
			Args struct{ Name string }
		}
		StackFrames map[string]struct{ Name, Parent string }
		Samples     []struct {
			thread
			SF string
		}
	}
	require.NoError(t, json.Unmarshal(exportOf(t, export.NewChrome, everything, sampledJob(t)...), &trace))
	processes, threads := make(map[int]string), make(map[thread]string)
	for _, e := range trace.TraceEvents {
		switch e.Name {
		case "process_name":
			processes[e.PID] = e.Args.Name
		case "thread_name":
			threads[e.thread] = e.Args.Name
		}
	}
	counts := make(map[string]int)
	for _, s := range trace.Samples {
		var names []string
		for id := s.SF; id != ""; id = trace.StackFrames[id].Parent {
			names = slices.Insert(names, 0, trace.StackFrames[id].Name)
		}
		counts[processes[s.PID]+"|"+threads[s.thread]+"|"+strings.Join(names, " ")]++
	}
	var got []string
	for stack, count := range counts {
		got = append(got, fmt.Sprint(stack, "|", count))
	}
	assert.ElementsMatch(t, append(sampledStacks(0), sampledStacks(1)...), got)
}

func TestSamplesInOTF2(t *testing.T) {
	a := otf2Of(t, everything, sampledJob(t)...)
	counts := make(map[string]int)
	for _, l := range a.locations {
		counts[l.name] = len(a.lines(l, "SAMPLE"))
	}
	assert.Equal(t, map[string]int{
		"thread 1 of rank 0": 17, awkwardEscaped + " 2000 of rank 0": 3, "sh 500 of sh 500 in rank 0": 1,
		"thread 1 of rank 1": 17, awkwardEscaped + " 2000 of rank 1": 3, "sh 500 of sh 501 in rank 1": 1,
	}, counts)
	assert.Equal(t, "thread 1 of rank 1", a.byID[1].name, "a shell takes no rank's number")
	assert.Contains(t, a.lines(a.byID[1], "ENTER"), "26ms ENTER off_cpu thread_track=1 duration_ns=6000000 preempted=true")
	assert.Empty(t, a.notes)
}

func TestSamplesLeaveTheVisitsAndMessagesOfOTF2Alone(t *testing.T) {
	visitsOf := func(a *otf2Archive) (visits []string) {
		for _, v := range a.visits() {
			if from, _, _ := strings.Cut(v.region.description, "/"); from != "sample" && from != "sched" {
				visits = append(visits, fmt.Sprint(v.location.name, v.region, v.begin, v.end, v.attributes))
			}
		}
		slices.Sort(visits)
		return visits
	}
	paths := append(traces(t), simulate(t, mpitest.Job{Ranks: 3}, exchange)...)
	without, with := otf2Of(t, everything, paths...), otf2Of(t, everything, sampletest.Everywhere(t, paths...)...)
	require.Positive(t, with.count("CALLING_CONTEXT_SAMPLE"))
	assert.Equal(t, visitsOf(without), visitsOf(with))
	assert.Equal(t, without.notes, with.notes)
	assert.Equal(t, without.properties, with.properties)
	assert.Equal(t, without.count("THREAD_TEAM_BEGIN"), with.count("THREAD_TEAM_BEGIN"))
	wantPairs, _ := without.pairs()
	pairs, leftOver := with.pairs()
	assert.Equal(t, wantPairs, pairs)
	assert.Zero(t, leftOver)
}
