package xptitest_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/mpi"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
	"github.com/weft/weft/xptitest"
)

// gather has ranks 1 and 2 send to rank 0 twice, which answers rank 1.
func gather(t *testing.T) []string {
	paths, err := mpitest.Job{Ranks: 3, Latency: time.Microsecond}.Write(t.TempDir(), func(r mpitest.Rank) {
		if r.Number == 0 {
			r.Recv(1, 1)
			r.AnySource().Recv(2, 1)
			r.Wait(r.AnySource().Irecv(1, 2), r.Irecv(2, 2))
			r.Send(1, 3, 8)
		} else {
			r.Work(time.Duration(r.Number) * time.Millisecond)
			r.Send(0, 1, 100*uint64(r.Number))
			r.Work(5 * time.Millisecond)
			r.Wait(r.Isend(0, 2, 1024))
		}
		if r.Number == 1 {
			r.Recv(0, 3)
		}
		r.Allreduce(8)
	})
	require.NoError(t, err)
	return paths
}

func readRule(t *testing.T, rule string) ([]xptitest.Rule, error) {
	path := filepath.Join(t.TempDir(), "rules.yaml")
	require.NoError(t, os.WriteFile(path, []byte("- {"+rule+"}"), 0o644))
	return xptitest.ReadRules(path)
}

// assertOutcomes takes, for each rule, a pattern of what `weft check` prints.
func assertOutcomes(t *testing.T, paths []string, outcomes map[string]string) {
	t.Helper()
	for rule, want := range outcomes {
		rules, err := readRule(t, rule)
		require.NoError(t, err, rule)
		result, err := xptitest.Check(rules, paths...)
		require.NoError(t, err, rule)
		assert.Regexp(t, "(?s)^"+want, result.Outcomes[0].String(), rule)
	}
}

func TestACallMatchesOnceAndHasTheAttributesOfItsMessages(t *testing.T) {
	assertOutcomes(t, gather(t), map[string]string{
		"count: {of: {name: MPI_Send}, exactly: 3}":                                     "ok",
		"count: {of: {name: MPI_Send}, at_least: 4}":                                    "FAIL.*3 events match",
		"count: {of: {stream: mpi, rank: 2}, exactly: 6}":                               "ok",
		"count: {of: {kind: send, attrs: {peer: 0, comm: 1}}, exactly: 4}":              "ok",
		"count: {of: {kind: message_received, attrs: {tag: 2}}, exactly: 2}":            "ok",
		"count: {of: {name: MPI_Waitall, attrs: {tag: 2}}, exactly: 1}":                 "ok",
		"count: {of: {name: MPI_Recv, attrs: {peer: 2, bytes: 200}}, exactly: 1}":       "ok",
		"count: {of: {kind: receive, attrs: {peer: null}}, exactly: 2}":                 "ok",
		"count: {of: {kind: collective, attrs: {operation: allreduce}}, exactly: 3}":    "ok",
		"exists: {kind: wait, attrs: {peer: 2}, duration: {at_least: 1ms}}":             "ok",
		"exists: {name: MPI_Recv, attrs: {peer: 2, bytes: 100}}":                        "FAIL.*nearest event differs: attrs.peer is 1, not 2\n",
		"exists: {kind: wait, attrs: {peer: 2, tag: 3}}":                                "FAIL.*nearest event differs: attrs.tag is 2, not 3\n",
		"never: {name: MPI_Waitall, attrs: {peer: 1}}":                                  "FAIL.*1 event matches.*message_received",
		"never: {name: MPI_Waitall, attrs: {peer: 1, tag: 1}}":                          "ok",
		"never: {name: MPI_Allreduce, attrs: {peer: 1}}":                                "UNKNOWN.*has attrs.peer",
		"never: {stream: mpi, attrs: {error: '*'}}":                                     "ok",
		"never: {name: MPI_AllReduce}":                                                  "UNKNOWN.*no function MPI_AllReduce; the nearest is MPI_Allreduce",
		"never: {name: 'MPI_Bcast*'}":                                                   "ok",
		"bytes: {of: {name: MPI_Recv}, exactly: 308}":                                   "ok",
		"bytes: {of: {name: MPI_Recv}, at_most: 300}":                                   "FAIL.*have 308 bytes",
		"bytes: {of: {kind: message_sent}, exactly: 2356}":                              "ok",
		"bytes: {of: {kind: receive}, at_most: 1MiB}":                                   "UNKNOWN.*does not say how many bytes.*MPI_Irecv",
		"between: [{name: MPI_Init}, {name: MPI_Allreduce}], never: {kind: collective}": "ok",
	})
}

func TestCallsInOrder(t *testing.T) {
	const start, end = "sequence: [{name: MPI_Init}, ", ", {name: MPI_Allreduce}, {name: MPI_Finalize}]"
	const rest = "{name: MPI_Irecv, times: 2}, {kind: wait, attrs: {peer: 2}}, {name: MPI_Send}"
	assertOutcomes(t, gather(t), map[string]string{
		"ranks: 0, " + start + "{attrs: {bytes: 100}}, {name: MPI_Recv, attrs: {peer: 2}}, " + rest + end: "ok",
		"ranks: 0, " + start + "{attrs: {bytes: 200}}, {name: MPI_Recv, attrs: {peer: 1}}, " + rest + end: "FAIL.*in place of step 2.*bytes is 100, not 200",
		"ranks: 2, " + start + "{name: MPI_Send}, {name: MPI_Isend}, {name: MPI_Wait}" + end:              "ok",
		"ranks: [1, 2], per: rank, " + start + "{kind: send, times: 2}, {kind: wait}" + end:               `FAIL.*in process \d+ \(rank 1\) on node: another event came in place of step 4`,

		"per: rank, listen: {all: false, mpi.collectives: true}, sequence: {name: MPI_Allreduce}":                                             "ok",
		"ranks: 0, listen: {all: false, mpi/message_received: true}, sequence: {kind: message_received, times: 4}":                            "ok",
		"ranks: 0, listen: {all: false, mpi/message_received: true}, sequence: {kind: message_received, times: 3}":                            "FAIL.*after the last step",
		"ranks: 0, listen: {all: false, mpi/receive: true}, set: [{attrs: {bytes: 200}}, {attrs: {bytes: 100}}, {name: MPI_Irecv, times: 2}]": "ok",
		"ranks: 0, listen: {all: false, mpi/receive: true}, set: [{attrs: {bytes: 200}, times: 2}, {name: MPI_Irecv, times: 2}]":              "FAIL.*no step takes an event",

		// Rank 0's file is read first, although its receive came later.
		"relaxed: true, sequence: [{name: MPI_Send, rank: 0}, {name: MPI_Send, rank: 2}]": "UNKNOWN.*several files",
		"relaxed: true, sequence: [{name: MPI_Send, rank: 2}, {name: MPI_Send, rank: 0}]": "UNKNOWN.*several files",
		"relaxed: true, sequence: [{name: MPI_Send}, {name: MPI_Allreduce}]":              "ok",
	})
}

func TestRulesOnRanks(t *testing.T) {
	paths := gather(t)
	assertOutcomes(t, paths, map[string]string{
		"per: rank, count: {of: {name: MPI_Send}, exactly: 1}":                         "ok",
		"per: rank, listen: {all: false, mpi/receive: true}, exists: {name: MPI_Recv}": `FAIL.*\(rank 2\) on node: no event matches`,
		"ranks: {at_least: 1}, never: {name: MPI_Irecv}":                               "ok",
		"ranks: [0, 2], never: {name: MPI_Irecv}":                                      "FAIL",
		"ranks: 3, never: {name: MPI_Irecv}":                                           "UNKNOWN.*no process whose rank is 3",
	})
	assertOutcomes(t, paths[1:], map[string]string{
		"never: {name: MPI_Irecv}":                     "UNKNOWN.*nothing of rank 0 of 3",
		"never: {name: MPI_Isend}":                     "FAIL",
		"exists: {name: MPI_Isend}":                    "ok",
		"per: rank, exists: {name: MPI_Isend}":         "UNKNOWN.*nothing of rank 0 of 3",
		"per: rank, exists: {name: MPI_Recv}":          "FAIL",
		"ranks: 1-2, never: {name: MPI_Irecv}":         "ok",
		"never: {name: a region of the program's own}": "UNKNOWN.*no stream that could give",
	})

	irecvs := xptitest.On(mpi.Stream).Name("MPI_Irecv")
	result, err := xptitest.CheckRank([]xptitest.Rule{
		xptitest.Never(irecvs).Named("own"), xptitest.Exists(irecvs).OnRanks(0).Named("another's"), xptitest.Exists(irecvs).OnRanks(3).Named("nobody's"),
	}, paths[1])
	require.NoError(t, err)
	require.Len(t, result.Outcomes, 2)
	assert.Equal(t, []xptitest.Verdict{xptitest.Holds, xptitest.Unknown}, []xptitest.Verdict{result.Outcomes[0].Verdict, result.Outcomes[1].Verdict})

	trace := xptitest.File(t, paths...)
	trace.Assert(xptitest.Count(xptitest.On(mpi.Stream).Kind(mpi.Send).With(mpi.KeyPeer.Int(0)), xptitest.Exactly(2)).OnRanks(1, 2).PerRank())
	assert.Len(t, trace.Events(irecvs, nil), 2)
}

// Rules that were written before weft recorded MPI must keep their verdicts.
func TestARuleThatDoesNotSpeakOfMPIDoesNotHearIt(t *testing.T) {
	paths, err := mpitest.Job{Ranks: 2}.Write(t.TempDir(), func(r mpitest.Rank) {
		r.Range("solve", time.Millisecond)
		r.Wait(r.Irecv(1-r.Number, 1), r.Isend(1-r.Number, 1, 100))
		r.Range("update", time.Millisecond)
	})
	require.NoError(t, err)
	assertOutcomes(t, paths[:1], map[string]string{
		"sequence: [{name: solve}, {name: update}]":                      "ok",
		"listen: {all: true}, sequence: [{name: solve}, {name: update}]": "ok",
		"count: {of: {name: '*'}, exactly: 2}":                           "ok",
		"never: {attrs: {bytes: 100}}":                                   "ok",
		"exists: {kind: wait}":                                           "FAIL.*if the rule is meant for the stream mpi",
		"never: {kind: wait}":                                            "UNKNOWN.*no stream that could give.*meant for the stream mpi",

		"listen: {mpi: true}, sequence: [{name: solve}, {name: update}]": "FAIL.*MPI_Init",
		"exists: {stream: mpi, kind: wait}":                              "ok",
		"exists: {kind: wait, attrs: {peer: 1}}":                         "ok",
		"exists: [{kind: send}, {kind: wait}]":                           "ok",
		"exists: {attrs: {operation: finalize}}":                         "ok",
		"never: {name: mpi_waitall}":                                     "UNKNOWN.*spells that function MPI_Waitall",
		"never: {name: '*Waitall'}":                                      "FAIL",
	})
}

func TestARuleOnCallsNeedsTheirStream(t *testing.T) {
	dir := t.TempDir()
	recordOn(t, dir, "node", "")
	assertOutcomes(t, []string{dir}, map[string]string{
		"never: {name: MPI_Barrier}":       "UNKNOWN.*nothing of the stream mpi",
		"never: {name: MPI_halo_exchange}": "ok", // which may be a region of the program's
	})
}

func TestAKindOfMPIsMayBeAProgramsOwnToo(t *testing.T) {
	request := stream.Must(stream.Must(stream.NewVendor("server")).Kind("request"))
	f := xpti.New()
	s := f.NewStream("server", "1")
	trace := xptitest.Capture(t, f, func() {
		s.Tracepoint(stream.Region, "get", xpti.WithKind(request)).Begin().End()
		s.Tracepoint(stream.Region, "other").Begin().End()
	})
	assert.ErrorContains(t, trace.Check(xptitest.Sequence(xptitest.Matcher{}.Kind(request))), "after the last step")
}

func TestMistakesInRulesOnCalls(t *testing.T) {
	for rule, want := range map[string]string{
		"never: {stream: mpi, kind: recieve}":                   "did you mean receive?", //nolint:misspell // that is the test
		"never: {stream: mpi, attrs: {per: 1}}":                 "did you mean peer?",
		"never: {stream: mpi}, listen: {mpi.collective: false}": "did you mean mpi.collectives?",
		"never: {stream: mpi, attrs: {peer: -1}}":               "or null for a wildcard",
		"never: {stream: mpi, attrs: {tag: MPI_ANY_TAG}}":       "or null for a wildcard",
		"never: {stream: mpi, kind: send, type: signal}":        "nothing can match",
		"never: {stream: mpi, name: MPI_Comm_rank}":             "weft records no function MPI_Comm_rank",
		"never: {stream: mpi, name: mpi_send}":                  "the nearest is MPI_Send",
		"never: {stream: mpi}, per: process":                    "thread or rank",
		"never: {stream: mpi}, ranks: 3-0":                      "no number is in this range",
	} {
		_, err := readRule(t, rule)
		assert.ErrorContains(t, err, want, rule)
	}
}
