//go:build linux

package export_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/native/perfetto"
	"github.com/weft/weft/report"
	"github.com/weft/weft/subscriber"
)

// totals sums the report's rows by category and title, as totalsQuery does the slices.
func totals(result *report.Result) (rows []string) {
	sums := make(map[string][2]int64)
	for _, s := range result.Spans {
		title := string([]rune(s.Name))
		if s.Stream == "ompt" && s.Kind != "thread" && s.Kind != "initial_task" {
			title = strings.TrimSuffix(fmt.Sprintf("%s %s:%d", s.Kind, title, s.Line), ":0")
		}
		key := s.Stream + "/" + s.Kind + "|" + title
		sums[key] = [2]int64{sums[key][0] + int64(s.Count), sums[key][1] + int64(cmp.Or(s.Summed, s.Total))}
	}
	for key, sum := range sums {
		rows = append(rows, fmt.Sprintf("%s|%d|%d", key, sum[0], sum[1]))
	}
	return rows
}

// In these, ARGS stands for where a format's arguments are.
const (
	totalsQuery = `select category, name, sum(extract_arg(arg_set_id, 'ARGS.suspended') is null), sum(dur) from slice group by 1, 2`
	errorsQuery = `select name from stats where value > 0 and severity != 'info'`
	lanesQuery  = `select coalesce(thread.name, track.name) as lane, count(*) from slice join track on track.id = slice.track_id
		left join thread_track on thread_track.id = track.id left join thread using (utid) where category = 'app/algorithm' group by 1`
	flowsQuery = `select a.category, b.category, a.dur > 0, count(*) from flow
		join slice a on a.id = slice_out join slice b on b.id = slice_in group by 1, 2, 3`
)

var timelines = map[string]struct {
	format
	read                  reading
	arguments, file, line string
}{
	"perfetto":             {export.NewPerfetto, subscribed, "debug", "source.file_name", "source.line_number"},
	"perfetto in parallel": {export.NewPerfetto, inParallel, "debug", "source.file_name", "source.line_number"},
	"chrome":               {export.NewChrome, inParallel, "args", "args.file", "args.line"},
}

func TestTimelinesInPerfetto(t *testing.T) {
	t.Parallel()
	for name, f := range timelines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ask := func(trace []byte, queries ...string) [][]string {
				for i := range queries {
					queries[i] = strings.NewReplacer("ARGS", f.arguments, "FILE", f.file, "LINE", f.line).Replace(queries[i])
				}
				return perfetto.Ask(t, trace, queries...)
			}
			paths := traces(t)
			trace, result := exported(t, f.read, f.format, subscriber.Selection{}, paths...)
			got := ask(trace, errorsQuery, totalsQuery, lanesQuery, flowsQuery,
				`select distinct extract_arg(arg_set_id, 'ARGS.text'), extract_arg(arg_set_id, 'ARGS.big'), extract_arg(arg_set_id, 'ARGS.less'),
					extract_arg(arg_set_id, 'ARGS.half'), extract_arg(arg_set_id, 'ARGS.yes') from slice where name like 'say%'`,
				`select extract_arg(arg_set_id, 'FILE') like '%fake_device.c', extract_arg(arg_set_id, 'LINE'), dur from slice where category = 'ompt/kernel'`,
				`select cast(value as int) from counter join counter_track on counter_track.id = track_id where name like 'memory in heap%' order by ts`,
				`select max(cast(value as int)) from counter join counter_track on counter_track.id = track_id where name like 'memory in Host%'`,
				`select distinct process.name, thread.name from thread join process using (upid) where thread.name like 'worker%'`,
				`select count(*) from (select name from thread union all select name from track) where name like 'device track%'`)
			assert.Empty(t, got[0])
			for _, row := range totals(result) {
				assert.True(t, slices.Contains(got[1], row), "%s is not in %q", row, got[1])
			}
			assert.Len(t, got[2], 7, "four goroutines, of which three have a lane for what overlaps")
			assert.ElementsMatch(t, []string{
				"ompt/task created|ompt/task|0|31", "ompt/task|ompt/task|1|8", // from each creation, and along each edge
				"ompt/submit|ompt/kernel|1|1", "ompt/data_op|ompt/device_op|1|1",
				"sycl/submit|sycl/fill|1|1", "sycl/submit|sycl/copy|1|3", "sycl/submit|sycl/kernel|1|3", "sycl/submit|sycl/command|1|2",
				"sycl/copy|sycl/kernel|1|1", "sycl/kernel|sycl/copy|1|2", "sycl/kernel|sycl/kernel|1|1",
				"sycl/kernel|sycl/command|1|1", "sycl/command|sycl/command|1|1",
				"sycl/command created|sycl/kernel|0|1", "sycl/command created|sycl/command|0|2", // from commands that have no span
			}, got[3])
			assert.Equal(t, []string{awkwardAsText + "|9223372036854775809|-5|0.5|1"}, got[4])
			assert.Equal(t, []string{"1|117|30000000"}, got[5])
			assert.Equal(t, []string{"100", "200", "100"}, got[6])
			assert.Equal(t, []string{"65536"}, got[7])
			assert.Contains(t, got[8], "graph|worker thread 2")
			assert.Equal(t, []string{"3"}, got[9])

			// A window of a file that is cut.
			whole, err := os.ReadFile(paths[3])
			require.NoError(t, err)
			cut := filepath.Join(t.TempDir(), "cut.weft")
			require.NoError(t, os.WriteFile(cut, whole[:len(whole)-1], 0o644))
			window := subscriber.Selection{From: 15 * time.Millisecond, To: 40 * time.Millisecond, Streams: []string{"ompt"}, Names: []string{"ma*"}}
			trace, result = exported(t, f.read, f.format, window, cut)
			got = ask(trace, errorsQuery, totalsQuery+" having category != 'weft/note'",
				`select min(ts), max(ts + dur) from slice`, `select name like '%cut%' from slice where category = 'weft/note' and name like '%.weft%'`)
			assert.Empty(t, got[0])
			assert.ElementsMatch(t, totals(result), got[1])
			assert.Equal(t, [][]string{{"15000000|40000000"}, {"1"}}, got[2:])
		})
	}
}

// The same file twice has the same PID, and the same IDs for its threads and flows.
func TestPartsShareNoIDInPerfetto(t *testing.T) {
	t.Parallel()
	const graph = "../adapter/ompt/testdata/graph.weft"
	const query = `select count(distinct upid), count(distinct tid), count(*), (select count(*) from flow)
		from slice join thread_track on thread_track.id = track_id join thread using (utid) where category != 'weft/note'`
	once, _ := exported(t, inParallel, export.NewPerfetto, subscriber.Selection{}, graph)
	var threads, spans, flows int
	_, err := fmt.Sscanf(perfetto.Ask(t, once, query)[0][0], "1|%d|%d|%d", &threads, &spans, &flows)
	require.NoError(t, err)
	require.Positive(t, flows)

	thrice, _ := exported(t, inParallel, export.NewPerfetto, subscriber.Selection{}, graph, graph, graph)
	got := perfetto.Ask(t, thrice, errorsQuery, query)
	assert.Empty(t, got[0])
	assert.Equal(t, []string{fmt.Sprintf("3|%d|%d|%d", 3*threads, 3*spans, 3*flows)}, got[1])
}
