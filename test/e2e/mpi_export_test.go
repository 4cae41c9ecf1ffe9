//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/internal/native/perfetto"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/report/model"
)

const exchangeSource = "mpi_exchange.c"

// messagesOfExchange returns RANK:LINE>RANK:LINE for each.
func (s *shell) messagesOfExchange() (all []string) {
	add := func(sender int, sends string, receiver int, gets string) {
		all = append(all, fmt.Sprintf("%d:%d>%d:%d", sender, s.lineOf(exchangeSource, sends), receiver, s.lineOf(exchangeSource, gets)))
	}
	for _, which := range []string{"first", "second", "reversed", "persistent", "persistent", "polled"} {
		add(1, "sends "+which, 0, "gets "+which)
	}
	add(2, "sends late", 0, "gets late")
	add(2, "sends probed", 0, "gets probed")
	add(1, "sends one of both", 0, "gets both")
	add(2, "sends the other of both", 0, "gets both")
	for rank := range 3 {
		add(rank, "passes on", (rank+1)%3, "passes on")
	}
	return all
}

func TestMessagesOfARealJobAreFlows(t *testing.T) {
	forMPIs(t, []mpiLibrary{mpich, openMPI}, func(s *mpiShell) {
		program := s.buildMPI(exchangeSource)
		require.Zero(s, s.recordRanks(3, "--", program).status)
		require.Zero(s, s.recordJob(3, program).status)
		for format, line := range map[string]string{"perfetto": "source.line_number", "chrome": "args.line"} {
			out := s.weft("export", "--format", format, "-o", "-", rankTraces, trace)
			require.Zero(s, out.status, out.stderr)
			assert.NotContains(s, out.stderr, "flow")
			got := perfetto.Ask(s.T, []byte(out.stdout), `select name from stats where value > 0 and severity != 'info'`, `
				with call as (
					select slice.id, substr(process.name, 6, 1) || ':' || extract_arg(slice.arg_set_id, '`+line+`') as place
					from slice join thread_track on thread_track.id = track_id join thread using (utid) join process using (upid))
				select a.place || '>' || b.place from flow join call a on a.id = slice_out join call b on b.id = slice_in`)
			assert.Empty(s, got[0], format)
			assert.ElementsMatch(s, slices.Repeat(s.messagesOfExchange(), 2), got[1], format)
		}
	})
}

var exampleQueries = []string{"top_spans", "rank_imbalance", "outliers", "late_sender", "traffic"}

// answers has the rows of each of the exampleQueries, by its name.
type answers map[string][]map[string]json.RawMessage

// cells returns some columns of a query's rows, with spaces between them.
func (a answers) cells(query string, columns ...string) (rows []string) {
	for _, row := range a[query] {
		var cells []string
		for _, column := range columns {
			cells = append(cells, strings.Trim(string(row[column]), `"`))
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return rows
}

func (s *shell) queryFiles() (paths []string) {
	examples, err := filepath.Abs("../../examples/sql")
	require.NoError(s, err)
	for _, query := range exampleQueries {
		paths = append(paths, filepath.Join(examples, query+".sql"))
	}
	return paths
}

// askDuckDB runs the examples on each of some folders of tables.
func (s *shell) askDuckDB(folders ...string) []answers {
	var texts []string
	for _, folder := range folders {
		var views string
		for _, table := range []string{"spans", "processes", "messages"} {
			views += fmt.Sprintf("create view %s as from '%s/%[1]s/*.parquet';", table, folder)
		}
		for _, path := range s.queryFiles() {
			out := s.run(native.Tool(s, "duckdb/bin/duckdb"), "-json", "-c", views, "-f", path)
			require.Zero(s, out.status, out.stderr)
			texts = append(texts, strings.Replace(out.stdout, "[{]", "[]", 1)) // which it prints for no rows
		}
	}
	return s.parseAnswers(texts)
}

func (s *shell) askSpark(folders ...string) []answers {
	script, err := filepath.Abs("testdata/spark.py")
	require.NoError(s, err)
	spark := native.Tool(s, "spark")
	s.env = append(s.env, "JAVA_HOME="+spark+"/lib/jvm", "SPARK_LOCAL_IP=127.0.0.1", "PYSPARK_PYTHON="+spark+"/bin/python")
	out := s.run(spark+"/bin/python", slices.Concat([]string{script}, folders, s.queryFiles())...)
	require.Zero(s, out.status, out.stderr)
	return s.parseAnswers(strings.Split(strings.TrimSpace(out.stdout), "\n"))
}

func (s *shell) parseAnswers(texts []string) (byFolder []answers) {
	for ofFolder := range slices.Chunk(texts, len(exampleQueries)) {
		a := make(answers)
		for i, text := range ofFolder {
			var rows []map[string]json.RawMessage
			require.NoError(s, json.Unmarshal([]byte(text), &rows), text)
			a[exampleQueries[i]] = rows
		}
		byFolder = append(byFolder, a)
	}
	return byFolder
}

// exportApart exports each rank where it lies, all at once.
func (s *shell) exportApart(traces, tables string) {
	var exports sync.WaitGroup
	for _, name := range s.files(traces + "/*") {
		exports.Go(func() {
			assert.Equal(s, outcome{}, s.weft("export", "--format=parquet", "-o", tables, traces+"/"+name))
		})
	}
	exports.Wait()
}

// plantLateSenders has rank 0 wait five times for two ranks at once, which are 2 and 3 ms late.
func (s *shell) plantLateSenders(folder string) {
	_, err := mpitest.Job{Ranks: 3, Latency: time.Microsecond}.Write(s.path(folder), func(r mpitest.Rank) {
		for range 5 {
			if r.Number == 0 {
				r.At(20).Wait(r.Irecv(1, 0), r.Irecv(2, 0))
			} else {
				r.Work(time.Duration(1+r.Number) * time.Millisecond)
				r.Send(0, 0, 8)
			}
			r.Barrier()
		}
	})
	require.NoError(s, err)
}

// Spark is slow to start, so this is the one test of it.
func TestExampleQueriesOnDuckDBAndSpark(t *testing.T) {
	native.Tool(t, "spark")
	s := newShell(t).using(mpich)
	require.Zero(t, s.recordRanks(3, "--", s.buildMPI(exchangeSource)).status)
	s.exportApart(rankTraces, "real")
	assert.Equal(t, []string{"rank-0-0.parquet", "rank-1-0.parquet", "rank-2-0.parquet"}, s.files("real/messages/*"))
	whole := s.reportOf(rankTraces)
	assert.Equal(t, 1000, whole.count("test"))
	s.plantLateSenders("simulated")
	require.Equal(t, outcome{}, s.weft("export", "--format=parquet", "-o", "planted", "simulated"))

	for engine, byFolder := range map[string][]answers{"DuckDB": s.askDuckDB("real", "planted"), "Spark": s.askSpark("real", "planted")} {
		t.Log(engine)
		require.Len(t, byFolder, 2)
		s.assertAnswersOnSpans(whole, byFolder[0])
		s.assertAnswersOnMessages(whole, byFolder[0])
		assert.Equal(t, []string{"MPI_Waitall 20 5 15000000 3000000 2"}, byFolder[1].cells("late_sender", "name", "line", "count", "waited_ns", "worst_ns", "late_rank"))
	}
}

func (s *shell) assertAnswersOnSpans(r table, got answers) {
	var top, ranks, outliers []string
	for _, row := range r.Spans {
		top = append(top, fmt.Sprintf("%s %s %d %d %d %d", row.Kind, row.Name, row.Line, row.Count, row.Total, row.Self))
		outliers = append(outliers, fmt.Sprintf("%s %s %d %d %d", row.Kind, row.Name, row.Line, row.Count, row.Max))
	}
	for _, row := range r.Job.Spans {
		ranks = append(ranks, fmt.Sprintf("%s %s %d %d %d %d %d", row.Kind, row.Name, row.Line, row.Min, row.Mean, row.Max, row.SlowestRank))
	}
	assert.ElementsMatch(s, top, got.cells("top_spans", "kind", "name", "line", "count", "total_ns", "self_ns"))
	assert.ElementsMatch(s, outliers, got.cells("outliers", "kind", "name", "line", "count", "max_ns"))
	assert.NotEmpty(s, ranks)
	assert.Subset(s, got.cells("rank_imbalance", "kind", "name", "line", "min_ns", "mean_ns", "max_ns", "slowest_rank"), ranks, "the report leaves out what is in the background")
}

func (s *shell) assertAnswersOnMessages(r table, got answers) {
	var traffic, waits []string
	for _, m := range r.Messages {
		traffic = append(traffic, fmt.Sprint(m.From, m.To, m.Count, m.Bytes))
	}
	assert.ElementsMatch(s, traffic, got.cells("traffic", "sender", "receiver", "count", "bytes"))

	require.NotNil(s, r.Communication)
	for _, w := range r.Communication.Waits {
		if w.Kind == model.LateSender {
			waits = append(waits, fmt.Sprintf("%s %d %d %d %d", w.Call.Name, w.Call.Line, w.Count, w.Waited, w.Worst))
		}
	}
	assert.NotEmpty(s, waits)
	assert.ElementsMatch(s, waits, got.cells("late_sender", "name", "line", "count", "waited_ns", "worst_ns"))
}

func TestTenTimesTheMessagesAreExportedInTheSameMemory(t *testing.T) {
	native.Slow(t)
	native.WithoutRace(t) // whose own memory grows
	s := newShell(t)
	for _, times := range []int{1, 10} {
		_, err := mpitest.Job{Ranks: 1, Latency: time.Microsecond}.Write(s.path(fmt.Sprint(times)), func(r mpitest.Rank) {
			for range times * 15_000 {
				r.Wait(r.Irecv(0, 0), r.Isend(0, 0, 8))
			}
		})
		require.NoError(t, err)
	}
	for format, output := range map[string]string{"perfetto": os.DevNull, "parquet": "tables"} {
		_, short := s.peakMemory(weftPath, "export", "--format", format, "-o", output, "1")
		_, long := s.peakMemory(weftPath, "export", "--format", format, "-o", output, "10")
		// Keeping what is followed of each send and receive would take three times that.
		assert.Less(t, long, short+30<<10, format)
	}
}
