//go:build linux

package export_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/internal/source/sampletest"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

func writeTables(t *testing.T, dir string, selection subscriber.Selection, paths ...string) {
	e := stream.Must(export.NewParquet(dir, selection))
	summary, err := e.Replay(recording.ReplayOptions{To: selection.To}, paths...)
	require.NoError(t, err)
	_, err = e.Finish(summary)
	require.NoError(t, err)
}

// rowsOf has a view of each table, and separates the cells of a row by "|".
func rowsOf(t *testing.T, dir, query string) (rows []string) {
	tables, err := os.ReadDir(dir)
	require.NoError(t, err)
	var views string
	for _, table := range tables {
		views += "create view " + table.Name() + " as from '" + table.Name() + "/*.parquet';"
	}
	for _, row := range duckDB[struct{ Text string }](t, dir, views+"select concat_ws('|', *columns(*)) as text from ("+query+"\n)") {
		rows = append(rows, row.Text)
	}
	return rows
}

func TestSamplesInDuckDB(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeTables(t, dir, everything, sampledJob(t)...)
	topFunctions, err := os.ReadFile("../examples/sql/top_functions.sql")
	require.NoError(t, err)
	for query, want := range map[string][]string{
		string(topFunctions): {
			"dot|app|20000000|20000000", "walk|app|8000000|8000000", awkwardAsText + "|app|6000000|6000000", "solve|app|4000000|24000000",
			"main|sh|2000000|2000000", "main|app|0|32000000", "start_thread|libc.so.6|0|6000000",
		},
		`select spans.name, sum(cpu_ns) from samples join spans on (spans.process, id) = (samples.process, span_id) group by 1`: {"step|24000000"},
		`select name, file, line, depth, inlined from frames where rank = 1 and name = 'dot'`:                                   {"dot|src/app.c|7|2|true"},
		`select name, time_ns, page_faults from samples join frames using (rank, process, frame) where rank = 0 and page_faults > 0`: {
			"memset|5000000|64",
		},
		`select tid, kind, start_ns, duration_ns, preempted, running_ns, queued_ns from scheduling where rank = 0 and duration_ns > 0 order by 1, 3`: {
			"1000|cpu_usage|0|40000000|26000000|6000000", "1000|off_cpu|20000000|6000000|true", "1000|off_cpu|31000000|8000000|false",
			"2000|cpu_usage|0|20000000|4000000|12000000",
		},
		`select process, program, tid, thread_track, thread_name, cpus, missed_samples from threads where rank = 1 order by tid`: {
			"sampled-rank-1-0|sh|500|sh|0-1|0", "rank-1-0|app|1001|1|app|0-1|3", "rank-1-0|app|2000|" + awkwardAsText + "|1|0",
		},
		`select process from processes order by 1`: {"rank-0-0", "rank-1-0"},
	} {
		assert.Equal(t, want, rowsOf(t, dir, query), query)
	}
}

func TestAWindowOfTheTablesHasWholeStacks(t *testing.T) {
	dir := t.TempDir()
	writeTables(t, dir, subscriber.Selection{From: 18 * ms, To: 22 * ms}, sampledJob(t)[0])
	assert.Equal(t, []string{"main", "solve", "dot"}, rowsOf(t, dir, `select name from frames order by depth`))
	assert.Equal(t, []string{"18500000", "19500000"}, rowsOf(t, dir, `select time_ns from samples order by 1`))
	assert.Equal(t, []string{"20000000|2000000|true"}, rowsOf(t, dir, `select start_ns, duration_ns, truncated from scheduling where preempted`))
	assert.Equal(t, []string{"1000|app", "2000|" + awkwardAsText}, rowsOf(t, dir, `select tid, thread_name from threads order by 1`))
}

func TestSamplesLeaveTheOtherTablesAlone(t *testing.T) {
	paths := append(job(t), simulate(t, mpitest.Job{Ranks: 3}, exchange)...)
	sampled := sampletest.Everywhere(t, paths...)
	ofSamples := regexp.MustCompile(`^(samples|frames|scheduling|threads)/`)
	for _, read := range []reading{subscribed, inParallel} {
		files := written(t, "parquet", read, sampled)
		all := len(files)
		maps.DeleteFunc(files, func(name string, _ []byte) bool { return ofSamples.MatchString(name) })
		assert.Equal(t, 4*4*len(paths), all-len(files), "four tables, and four processes in each trace")
		assertSameFiles(t, written(t, "parquet", read, paths), files)
	}
}

// Rows are written before it is known whether their process will raise an event, and whether an earlier file has its rank.
func TestEveryRowHasTheFinalNameOfItsProcess(t *testing.T) {
	path := sampletest.Add(t, goTrace(t), func(trace *sampletest.Trace) {
		for range 1000 {
			trace.Processes[0].Thread(1, 0).Sample(0, "main")
		}
	})
	dir := t.TempDir()
	writeTables(t, dir, everything, path, path)
	assert.Equal(t, []string{"1000", "1000"},
		rowsOf(t, dir, `select count(*) from samples join frames using (process, frame) join processes using (process) group by process`))
}

func TestAnExportReplacesTheSamplesOfItsRanks(t *testing.T) {
	dir, paths := t.TempDir(), sampledJob(t)
	writeTables(t, dir, everything, paths...)
	writeTables(t, dir, subscriber.Selection{Streams: []string{"mpi"}}, paths[0])
	left, err := filepath.Glob(filepath.Join(dir, "samples", "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(dir, "samples/rank-1-0.parquet"), filepath.Join(dir, "samples/sampled-rank-1-0.parquet")}, left)
}
