//go:build linux

package export_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

func addTables(t *testing.T, dir string, selection subscriber.Selection, paths ...string) {
	e := stream.Must(export.NewParquet(dir, selection))
	_, err := e.Finish(inParallel(t, e, paths))
	require.NoError(t, err)
}

// askTables returns the rows of a query, with their cells separated by "|".
func askTables(t *testing.T, dir, query string) (rows []string) {
	var views string
	for _, table := range []string{"spans", "processes", "messages", "collectives"} {
		views += "create view " + table + " as from '" + table + "/*.parquet';"
	}
	for _, row := range duckDB[struct{ Text string }](t, dir, views+"select concat_ws('|', *columns(*)) as text from (select coalesce(columns(*)::varchar, 'null') from (\n"+query+"))") {
		rows = append(rows, row.Text)
	}
	return rows
}

func example(t *testing.T, name string) string {
	query, err := os.ReadFile("../examples/sql/" + name + ".sql")
	require.NoError(t, err)
	return string(query)
}

const pairsQuery = `select sender || ':' || s.post_line || '>' || receiver || ':' || r.complete_line
	from messages s join messages r using (job, comm, sender, receiver, tag, sequence) where s.side = 'send' and r.side = 'receive' and s.bytes = r.bytes`

func TestTablesOfMessagesInDuckDB(t *testing.T) {
	t.Parallel()
	paths := simulate(t, mpitest.Job{Ranks: 3}, exchange)
	whole, apart := t.TempDir(), t.TempDir()
	addTables(t, whole, subscriber.Selection{}, paths...)
	for _, path := range paths {
		addTables(t, apart, subscriber.Selection{}, path)
	}
	for query, want := range map[string][]string{
		pairsQuery: flowsOfExchange,
		`select side, count(*) from messages group by 1`: {"send|11", "receive|11", "probe|1"},
		`select side, rank, sequence, bytes, post_name, post_line, post_start_ns, complete_kind, complete_file, complete_line, complete_end_ns, truncated
			from messages where sender = 1 and tag in (1, 5)`: {
			"send|1|1|40|MPI_Send|4|20000000|send|app.c|4|20000000|false", "receive|0|1|40|MPI_Irecv|50|10001000|wait|app.c|104|20001000|false",
			"send|1|2|50|MPI_Send|5|20000000|send|app.c|5|20000000|false", "receive|0|2|50|MPI_Irecv|51|10001000|wait|app.c|105|20001000|false",
			"send|1|1|80|MPI_Isend|8|30000000|wait|app.c|56|30000000|false", "receive|0|1|80|MPI_Irecv|52|20001000|wait|app.c|108|40001000|false",
		},
		`select count(*) from messages m join spans s on (s.process, s.id) = (m.process, m.complete_id) where s.start_ns = complete_start_ns`: {"23"},
		`select operation, sequence, members, root, count(*), sum(bytes), sum(received_bytes), min(post_line), min(complete_line), max_by(member, post_start_ns)
			from collectives where operation = 'allreduce' group by all`: {"allreduce|1|3|null|3|24|24|61|60|0"},
		`select member, root, bytes, received_bytes from collectives where operation = 'bcast'`: {"0|1|0|16", "1|1|16|0", "2|1|0|16"},
		// The wait for two receives lasts until the later send, and the probe waits in place of its receive.
		"select * exclude (module, module_offset) from (" + example(t, "late_sender") + ")": {
			"MPI_Waitall|app.c|108|1|19999000|19999000|2|19999000", "MPI_Recv|app.c|103|1|10000000|10000000|2|10000000",
			"MPI_Wait|app.c|105|1|9999000|9999000|1|9999000", "MPI_Probe|app.c|55|1|4999000|4999000|2|4999000",
		},
		example(t, "traffic"): {"0|0|1|4", "1|0|5|300", "1|2|1|110", "2|0|3|220", "2|1|1|110"},
	} {
		assert.ElementsMatch(t, want, askTables(t, whole, query), query)
		assert.ElementsMatch(t, want, askTables(t, apart, query), query)
	}
}

func TestTablesKeepJobsApart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	addTables(t, dir, subscriber.Selection{}, slices.Concat(
		simulate(t, mpitest.Job{Ranks: 3}, exchange)[1:], simulate(t, mpitest.Job{Ranks: 3, Start: time.Second}, exchange),
		simulate(t, mpitest.Job{Ranks: 3, Start: time.Second, ID: 50}, exchange))...)
	assert.ElementsMatch(t, slices.Concat(flowsOfExchange, flowsOfExchange, []string{"1:11>2:11", "2:11>1:11"}), askTables(t, dir, pairsQuery))
	assert.ElementsMatch(t, []string{"0|9", "1|6", "50|9"}, askTables(t, dir, `select job, count(*) from collectives group by 1`))
}

// Probes get the numbers of the messages that they found, although those are received in another order.
func TestTablesOfProbesWindowsAndHangs(t *testing.T) {
	t.Parallel()
	paths := simulate(t, mpitest.Job{Ranks: 2, KillAfter: time.Second}, func(r mpitest.Rank) {
		if r.Number == 1 {
			for i := range 3 {
				r.Work(10 * ms)
				r.At(10+i).Send(0, 0, 8)
			}
			r.At(13).Isend(0, 1, 8)
			r.Hang()
		}
		r.At(20).Probe(1, 0)
		r.At(21).Probe(1, 0)
		first := r.At(22).Irecv(1, 0)
		r.At(23).Probe(1, 0)
		r.At(24).Recv(1, 0)
		r.At(25).Probe(1, 0)
		r.At(26).Wait(first)
		r.At(27).Recv(1, 9)
	})
	const query = `select side, sequence, post_line, complete_line, truncated from messages`
	dir := t.TempDir()
	addTables(t, dir, subscriber.Selection{}, paths...)
	assert.ElementsMatch(t, []string{
		"send|1|10|10|false", "send|2|11|11|false", "send|3|12|12|false", "send|1|13|null|false",
		"probe|1|20|20|false", "probe|1|21|21|false", "probe|2|23|23|false", "probe|null|25|25|false", "receive|1|22|26|false", "receive|2|24|24|false",
	}, askTables(t, dir, query))

	addTables(t, dir, subscriber.Selection{From: 25 * ms, Names: []string{"MPI_Send", "MPI_Wait"}}, paths...)
	assert.ElementsMatch(t, []string{"send|3|12|12|false", "receive|1|22|26|true"}, askTables(t, dir, query))
}

func TestOnlyProcessesThatPassMessagesAreInTheirTables(t *testing.T) {
	dir := t.TempDir()
	files := func(pattern string) []string { return stream.Must(filepath.Glob(filepath.Join(dir, pattern))) }
	silent := traceOn(t, "a", "1", 1)
	addTables(t, dir, subscriber.Selection{}, silent)
	assert.Len(t, files("*"), 4)

	addTables(t, dir, subscriber.Selection{}, simulate(t, mpitest.Job{Ranks: 2}, func(mpitest.Rank) {})...)
	assert.Len(t, files("*/*"), 12)

	addTables(t, dir, subscriber.Selection{}, silent) // in place of that rank
	assert.Equal(t, []string{filepath.Join(dir, "messages/rank-0-0.parquet")}, files("messages/*"))
}
