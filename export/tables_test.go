//go:build linux

package export_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

func TestProfileInPprof(t *testing.T) {
	native.Slow(t) // the first use compiles pprof
	t.Parallel()
	profile, result := exported(t, inParallel, export.NewPprof, subscriber.Selection{}, traces(t)...)
	path := filepath.Join(t.TempDir(), "profile")
	require.NoError(t, os.WriteFile(path, profile, 0o644))
	pprof := func(flags ...string) string {
		output, err := exec.Command("go", append(append([]string{"tool", "pprof", "-nodefraction=0"}, flags...), path)...).CombinedOutput()
		require.NoError(t, err, string(output))
		return string(output)
	}
	flat := func(flags ...string) map[string]int64 {
		values := make(map[string]int64)
		for _, row := range regexp.MustCompile(`(?m)^ *([1-9]\d*)\D* +\S+% +\S+% +\S+ +\S+%  (.*)$`).FindAllStringSubmatch(pprof(append(flags, "-top")...), -1) {
			values[row[2]], _ = strconv.ParseInt(row[1], 10, 64)
		}
		return values
	}
	self, counts := make(map[string]int64), make(map[string]int64)
	for _, s := range result.Spans {
		name := strings.Replace(s.Name+" ["+s.Kind+"]", " [algorithm]", "", 1)
		if name == awkward {
			name = `say "hi",\n<b>` + "\ufffd\ufffd" + `\x1b[1m`
		}
		if s.Self > 0 {
			self[name] += int64(s.Self)
		}
		counts[name] += int64(s.Count)
	}
	assert.Equal(t, self, flat("-unit=ns"))
	assert.Equal(t, counts, flat("-sample_index=spans"))
	assert.Equal(t, map[string]int64{"buffer": 200, "buffer [alloc]": 4096, "everything [alloc]": 16384, "grid [allocate]": 32768, "copy [allocate]": 32768}, flat("-sample_index=alloc_space", "-unit=B"))
	assert.Regexp(t, `200B +buffer \S*traces_test.go:\d+\n +request `, pprof("-traces", "-lines", "-sample_index=alloc_space"))
}

func TestPprofChoosesRanksAndHosts(t *testing.T) {
	native.Slow(t) // the first use compiles pprof
	profile, _ := exported(t, inParallel, export.NewPprof, subscriber.Selection{Names: []string{"step"}},
		traceOn(t, "a", "0", 1), traceOn(t, "a", "1", 2), traceOn(t, "b", "2", 4), traceOn(t, "b", "", 8))
	path := filepath.Join(t.TempDir(), "profile")
	require.NoError(t, os.WriteFile(path, profile, 0o644))
	for tag, steps := range map[string]int{"rank=0": 1, "rank=1:2": 6, "host=b": 12} {
		output, err := exec.Command("go", "tool", "pprof", "-top", "-sample_index=spans", "-tagfocus", tag, path).CombinedOutput()
		require.NoError(t, err, string(output))
		assert.Contains(t, string(output), fmt.Sprintf("accounting for %d,", steps), tag)
	}
}

// A query that is written against 1.0 need not say which table has the host.
func TestAJoinGivesRanksAndHosts(t *testing.T) {
	dir := t.TempDir()
	run(t, inParallel, stream.Must(export.NewParquet(dir, subscriber.Selection{})), subscriber.Selection{},
		traceOn(t, "a", "0", 1), traceOn(t, "b", "1", 300), traceOn(t, "c", "1", 600))
	type row struct{ Text string }
	assert.Equal(t, []row{{"0|a|rank-0-0|2"}, {"1|b|rank-1-0|301"}, {"1|c|rank-1-1|601"}}, duckDB[row](t, dir, `
		select concat_ws('|', rank, host, process, count(*)) as text
		from 'spans/*.parquet' join 'processes/*.parquet' using (rank, process) group by rank, host, process order by 1`))
}

func duckDB[Row any](t *testing.T, dir, query string) (rows []Row) {
	cmd := exec.Command(native.Tool(t, "duckdb/bin/duckdb"), "-json", "-c", query)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	output, err := cmd.Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(output, &rows), string(output))
	return rows
}

func TestTablesInDuckDB(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	newExport := func() *export.Export {
		e, err := export.NewParquet(dir, subscriber.Selection{})
		require.NoError(t, err)
		return e
	}
	paths := traces(t)
	run(t, inParallel, newExport(), subscriber.Selection{Streams: []string{"app"}}, paths...) // which the next ones replace
	for _, path := range paths {
		run(t, subscribed, newExport(), subscriber.Selection{}, path)
	}
	_, result := exported(t, inParallel, export.NewPprof, subscriber.Selection{}, paths...)
	newExport().Abandon()
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 4)

	type row struct{ Text string }
	var want []row
	for _, s := range result.Spans {
		want = append(want, row{fmt.Sprintf("%s|%s|%s|%s|%d|%d|%d|%d|%d", s.Stream, s.Kind, string([]rune(s.Name)), s.File, s.Line, s.Count, cmp.Or(s.Summed, s.Total), s.Self, s.Bytes)})
	}
	assert.ElementsMatch(t, want, duckDB[row](t, dir, `
		select concat_ws('|', stream, kind, name, file, line, count(*) filter (not suspended), sum(duration_ns), sum(self_ns),
			coalesce(sum(bytes) filter (type = 'transfer'), 0)) as text
		from 'spans/*.parquet' group by stream, kind, name, file, line, module, module_offset`))
	for query, want := range map[string]string{
		`select count(*) from 'processes/*.parquet' where rank is null and complete`:                                     "6",
		`select count(*) from 'edges/*.parquet' e join 'spans/*.parquet' s on (s.process, s.id) = (e.process, e.target)`: "17",
		`select attrs from 'instants/*.parquet' where kind = 'device_unload'`:                                            `{"device":2,"module_id":5}`,
		`select distinct name from 'spans/*.parquet' where name like 'say%'`:                                             awkwardAsText,
	} {
		assert.Equal(t, []row{{want}}, duckDB[row](t, dir, "select ("+query+")::varchar as text"), query)
	}
}
