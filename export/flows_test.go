//go:build linux

package export_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/native/perfetto"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/subscriber"
)

const ms = time.Millisecond

func simulate(t *testing.T, job mpitest.Job, program func(mpitest.Rank)) []string {
	job.Latency = time.Microsecond
	paths, err := job.Write(t.TempDir(), program)
	require.NoError(t, err)
	return paths
}

// exchange is for three ranks. A message's lines are N at its send, and 100+N where it is received.
func exchange(r mpitest.Rank) {
	pair := r.On(77, 1, 0)
	switch r.Number {
	case 0:
		r.At(103).Recv(2, 0) // which begins long before its send
		first, second := r.At(50).Irecv(1, 5), r.At(51).AnySource().Irecv(1, 5)
		r.At(105).Wait(second)
		r.At(104).Wait(first)
		pair.At(107).Recv(1, 9)
		r.At(106).Recv(1, 9)
		r.At(108).Wait(r.At(52).Irecv(1, 1), r.At(53).Irecv(2, 1), r.At(54).Isend(0, 2, 4))
		r.At(55).Probe(2, 3)
		r.At(110).Recv(2, 3)
		r.Work(ms)
		r.At(154).Recv(0, 2)
	case 1:
		r.Work(20 * ms)
		r.At(4).Send(0, 5, 40)
		r.At(5).Send(0, 5, 50)
		r.At(6).Send(0, 9, 60)
		pair.At(7).Send(0, 9, 70)
		r.Work(10 * ms)
		r.At(56).Wait(r.At(8).Isend(0, 1, 80))
	case 2:
		r.Work(10 * ms)
		r.At(3).Send(0, 0, 30)
		r.Work(30 * ms)
		r.At(9).Send(0, 1, 90)
		r.Work(5 * ms)
		r.At(10).Send(0, 3, 100)
	}
	r.At(60).Wait(r.At(61).Iallreduce(8))
	if r.Number > 0 {
		r.At(11).Sendrecv(3-r.Number, 3-r.Number, 4, 110)
	}
	r.At(62).Bcast(1, 16)
}

var flowsOfExchange = []string{
	"2:3>0:103", "1:4>0:104", "1:5>0:105", "1:6>0:106", "1:7>0:107", "1:8>0:108", "2:9>0:108", "2:10>0:110", "0:54>0:154", "1:11>2:11", "2:11>1:11",
}

func timelineOf(t *testing.T, read reading, as format, selection subscriber.Selection, paths []string) (trace []byte, notes []string) {
	var out bytes.Buffer
	e := as(&out, selection)
	notes, err := e.Finish(read(t, e, paths))
	require.NoError(t, err)
	return out.Bytes(), notes
}

// messagesQuery gives RANK:LINE>RANK:LINE for each flow.
const messagesQuery = `with call as (
		select slice.id, substr(process.name, 6, 1) || ':' || extract_arg(slice.arg_set_id, 'LINE') as place
		from slice join thread_track on thread_track.id = track_id join thread using (utid) join process using (upid))
	select a.place || '>' || b.place from flow join call a on a.id = slice_out join call b on b.id = slice_in`

func TestMessagesAreFlowsInPerfetto(t *testing.T) {
	t.Parallel()
	one := simulate(t, mpitest.Job{Ranks: 3}, exchange)
	// The second job overlaps the first, and has a name. The third has none, and follows them.
	three := slices.Concat(one, simulate(t, mpitest.Job{Ranks: 3, Start: 5 * ms, ID: 9}, exchange), simulate(t, mpitest.Job{Ranks: 3, Start: time.Second}, exchange))
	for name, f := range timelines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inFormat := strings.NewReplacer("ARGS", f.arguments, "LINE", f.line).Replace
			argumentsAt := func(line, keys string) string {
				return inFormat(`select distinct substr(key, length('ARGS.') + 1), display_value from slice join args using (arg_set_id)
					where extract_arg(arg_set_id, 'LINE') = ` + line + ` and key glob 'ARGS.` + keys + `' order by 1, 2`)
			}
			trace, notes := timelineOf(t, f.read, f.format, subscriber.Selection{}, three)
			got := perfetto.Ask(t, trace, errorsQuery, inFormat(messagesQuery), `select distinct category from slice`,
				argumentsAt("108", "*_*"), argumentsAt("103", "[bpmt]*"), argumentsAt("60", "*_*"),
				`select count(*) from flow join slice a on a.id = slice_out join slice b on b.id = slice_in where b.ts + b.dur - a.ts > 10e6`)
			assert.Empty(t, notes)
			assert.Empty(t, got[0])
			assert.ElementsMatch(t, slices.Repeat(flowsOfExchange, 3), got[1])
			assert.ElementsMatch(t, []string{
				"mpi/init", "mpi/send", "mpi/receive", "mpi/sendrecv", "mpi/probe", "mpi/wait", "mpi/collective", "mpi/finalize", "weft/note",
			}, got[2])
			assert.Equal(t, [][]string{
				{"messages_received|from 1, tag 1, 80 bytes; from 2, tag 1, 90 bytes", "requests_completed|to 0, tag 2, 4 bytes"},
				{"bytes|30", "peer|2", "tag|0"},
				{"requests_completed|allreduce"},
			}, got[3:6])
			assert.Equal(t, []string{"6"}, got[6], "two flows of each job take that long, and none joins two jobs")
		})
	}
}

// chromeFlows returns what messagesQuery would, and how many flows lack an end.
func chromeFlows(t *testing.T, trace []byte) (flows []string, halves int) {
	var content struct {
		TraceEvents []struct {
			Ph, ID string
			PID    int
			Args   struct {
				Name string
				Line json.Number
			}
		}
	}
	require.NoError(t, json.Unmarshal(trace, &content))
	ranks, ends := make(map[int]string), make(map[string]map[string]string)
	var place string
	for _, e := range content.TraceEvents {
		switch e.Ph {
		case "M":
			if rank, isProcess := strings.CutPrefix(e.Args.Name, "rank "); isProcess {
				ranks[e.PID], _, _ = strings.Cut(rank, ":")
			}
		case "X":
			place = ranks[e.PID] + ":" + e.Args.Line.String()
		case "s", "f":
			if ends[e.ID] == nil {
				ends[e.ID] = make(map[string]string)
			}
			require.Empty(t, ends[e.ID][e.Ph], "two messages have one ID")
			ends[e.ID][e.Ph] = place
		}
	}
	for _, flow := range ends {
		if len(flow) == 2 {
			flows = append(flows, flow["s"]+">"+flow["f"])
		} else {
			halves++
		}
	}
	return flows, halves
}

func lacksAnEnd(count string) []string {
	return []string{"the flows of " + count + " or more messages are not drawn: only one of their ends is in the export"}
}

func TestWhatIsLeftOutHasNoFlowAndIsNoted(t *testing.T) {
	first := simulate(t, mpitest.Job{Ranks: 3}, exchange)
	second := simulate(t, mpitest.Job{Ranks: 3, Start: time.Second}, exchange)
	for name, c := range map[string]struct {
		paths        []string
		selection    subscriber.Selection
		flows, notes []string
	}{
		"a rank is missing": {
			paths: first[:2], notes: lacksAnEnd("5"),
			flows: []string{"1:4>0:104", "1:5>0:105", "1:6>0:106", "1:7>0:107", "1:8>0:108", "0:54>0:154"},
		},
		"ranks of two jobs": {paths: []string{second[1], first[2]}, notes: lacksAnEnd("12")},
		"a window": {
			paths: first, selection: subscriber.Selection{From: 25 * ms, To: 45*ms + 500}, notes: lacksAnEnd("1"),
			flows: []string{"1:8>0:108", "2:9>0:108"},
		},
		"some names": {
			paths: first, selection: subscriber.Selection{Names: []string{"MPI_Send", "MPI_Recv"}}, notes: lacksAnEnd("4"),
			flows: []string{"2:3>0:103", "1:6>0:106", "1:7>0:107", "2:10>0:110"},
		},
		"the same job twice": {paths: slices.Concat(first, first), notes: lacksAnEnd("40"), flows: []string{"0:54>0:154", "0:54>0:154"}},
	} {
		t.Run(name, func(t *testing.T) {
			trace, notes := timelineOf(t, inParallel, export.NewChrome, c.selection, c.paths)
			flows, _ := chromeFlows(t, trace)
			assert.ElementsMatch(t, c.flows, flows)
			assert.Equal(t, c.notes, notes)
		})
	}
}

// As many messages leave the window as enter it.
func TestFlowsThatCrossBothEdgesAreNoted(t *testing.T) {
	paths := simulate(t, mpitest.Job{Ranks: 2}, func(r mpitest.Rank) {
		r.Work(time.Duration(r.Number) * 5 * ms)
		for range 3 {
			if r.Number == 0 {
				r.Send(1, 0, 8)
			} else {
				r.Recv(0, 0)
			}
			r.Work(10 * ms)
		}
	})
	trace, notes := timelineOf(t, inParallel, export.NewChrome, subscriber.Selection{From: 2 * ms, To: 22 * ms}, paths)
	flows, halves := chromeFlows(t, trace)
	assert.Equal(t, []int{1, 2}, []int{len(flows), halves})
	assert.Equal(t, lacksAnEnd("2"), notes)
}

// overtaken has a receive complete only after so many later ones of its envelope.
func overtaken(times int) func(mpitest.Rank) {
	return func(r mpitest.Rank) {
		if r.Number == 1 {
			r.At(3).Send(0, 0, 8)
			for i := range times {
				r.At(4+i%3).Send(0, 0, 8)
			}
			return
		}
		early := r.Irecv(1, 0)
		for i := range times {
			r.At(104+i%3).Recv(1, 0)
		}
		r.Work(time.Second)
		r.At(103).Wait(early)
	}
}

func TestAReceiveWhoseNumberIsInDoubtHasNoFlow(t *testing.T) {
	window := subscriber.Selection{To: 500 * ms}
	for _, options := range []recording.ReplayOptions{{}, {To: window.To}} {
		read := func(t *testing.T, e *export.Export, paths []string) recording.Summary {
			summary, err := e.Replay(options, paths...)
			require.NoError(t, err)
			return summary
		}
		trace, notes := timelineOf(t, read, export.NewChrome, window, simulate(t, mpitest.Job{Ranks: 2}, overtaken(2)))
		flows, _ := chromeFlows(t, trace)
		assert.Empty(t, flows)
		assert.Equal(t, append(lacksAnEnd("3"), "2 sends and receives have no flow: the trace does not say which messages they were"), notes)
	}

	const held, later = messages.MostHeld, 10
	trace, notes := timelineOf(t, inParallel, export.NewChrome, subscriber.Selection{}, simulate(t, mpitest.Job{Ranks: 2}, overtaken(held+later)))
	flows, _ := chromeFlows(t, trace)
	doubted := strconv.Itoa(held + 1)
	assert.Len(t, flows, later)
	assert.Subset(t, []string{"1:4>0:104", "1:5>0:105", "1:6>0:106"}, flows)
	assert.Equal(t, append(lacksAnEnd(doubted), doubted+" sends and receives have no flow: the trace does not say which messages they were"), notes)
}

func TestACallThatNeverReturnedSaysWhatItAwaited(t *testing.T) {
	paths := simulate(t, mpitest.Job{Ranks: 2, KillAfter: time.Second}, func(r mpitest.Rank) {
		if r.Number == 0 {
			r.Wait(r.AnyTag().Irecv(1, 3), r.Isend(1, 4, 2*mpitest.EagerLimit))
		} else {
			r.AnySource().Recv(0, 5)
		}
	})
	trace, notes := timelineOf(t, inParallel, export.NewChrome, subscriber.Selection{}, paths)
	assert.Contains(t, string(trace), `"requests_awaited":"from 1, tag any; to 1, tag 4, 131072 bytes"`)
	assert.Contains(t, string(trace), `"requests_awaited":"from any, tag 5"`)
	assert.Equal(t, lacksAnEnd("1"), notes)
}

func TestMessagesDependOnNeitherCoresNorOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	paths := slices.Concat(simulate(t, mpitest.Job{Ranks: 3}, exchange), simulate(t, mpitest.Job{Ranks: 2, Start: time.Second}, overtaken(manySteps/2)))
	reversed := slices.Clone(paths)
	slices.Reverse(reversed)
	for _, name := range []string{"perfetto", "chrome", "parquet"} {
		runtime.GOMAXPROCS(1)
		want := written(t, name, inParallel, paths)
		runtime.GOMAXPROCS(5)
		assertSameFiles(t, want, written(t, name, inParallel, reversed))
	}
}

func TestAProfileHasOnlyTheCalls(t *testing.T) {
	var profile bytes.Buffer
	e := export.NewPprof(&profile, subscriber.Selection{})
	_, err := e.Finish(inParallel(t, e, simulate(t, mpitest.Job{Ranks: 3}, exchange)))
	require.NoError(t, err)
	unzipped, err := gzip.NewReader(&profile)
	require.NoError(t, err)
	content, err := io.ReadAll(unzipped)
	require.NoError(t, err)
	assert.Contains(t, string(content), "MPI_Send [send]")
	assert.NotContains(t, string(content), "message_")
}

// Perfetto drops a flow that would go back in time.
func TestNoFlowIsLostToTheClocksOfHosts(t *testing.T) {
	t.Parallel()
	hosts := []mpitest.Host{{Name: "a"}, {Name: "b", Offset: 3 * time.Second, Drift: 1e-4}, {Name: "c", Offset: -40 * ms}}
	paths := simulate(t, mpitest.Job{Ranks: 3, Host: func(rank int) mpitest.Host { return hosts[rank] }}, exchange)
	for _, name := range []string{"perfetto in parallel", "chrome"} {
		f := timelines[name]
		trace, notes := timelineOf(t, f.read, f.format, subscriber.Selection{}, paths)
		assert.Empty(t, notes)
		assert.ElementsMatch(t, flowsOfExchange, perfetto.Ask(t, trace, strings.ReplaceAll(messagesQuery, "LINE", f.line))[0], name)
	}
}

// Hosts that share a name are taken to share a clock, so nothing corrects these.
func TestFlowsThatGoBackInTimeAreNoted(t *testing.T) {
	job := mpitest.Job{Ranks: 3, ID: 1, Host: func(rank int) mpitest.Host {
		return mpitest.Host{Name: "container", Offset: time.Duration(rank) * time.Second}
	}}
	_, notes := timelineOf(t, inParallel, export.NewChrome, subscriber.Selection{}, simulate(t, job, exchange))
	assert.Equal(t, []string{"some flows are not drawn: by the clocks of their ranks, the messages arrived before they were sent"}, notes)
}
