//go:build linux

package export_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/adapter/ompt"
	"github.com/weft/weft/export"
	_ "github.com/weft/weft/internal/seeded"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/subscriber/span"
)

func appProcess() *stream.Process { return &stream.Process{PID: 7, Name: "app", Host: "a"} }

func TestOTF2HasSpansInstantsAndAttributes(t *testing.T) {
	a := scriptedOTF2(t, t.TempDir(), everything, everySortOfEvent)
	assert.Equal(t, []string{"app 7 on a"}, a.processes)
	assert.Equal(t, []string{"thread 1 of app 7", "device track 5 of app 7"}, a.locationNames())
	assert.Equal(t, []string{
		"5ns PROGRAM_BEGIN app inferred=true",
		"10ns ENTER outer less=-1 most=18446744073709551615 half=0.5 yes=true text=second",
		"20ns ENTER mark", "20ns LEAVE mark",
		"30ns LEAVE outer less=-9223372036854775808",
		"40ns ENTER never ends", "40ns LEAVE never ends truncated=true inferred=true",
		"40ns PROGRAM_END inferred=true",
	}, a.lines(a.locations[0]))
	assert.Equal(t, []string{"5ns ENTER kernel", "8ns LEAVE kernel", "8ns ENTER kernel", "9ns LEAVE kernel"}, a.lines(a.locations[1]))
	assert.EqualValues(t, 2, a.locations[1].kind)
	assert.Equal(t, []string{
		"edges of task graphs that are left out, since OTF2 has none: 1",
		"events that were out of order on their location, and have the time of the one before: 1",
	}, a.notes)
}

func everySortOfEvent(s *script) {
	p, key := appProcess(), metadata.NewKey
	thread, device := threadOf(p, 1), stream.Track{Process: p, ID: 5, Kind: stream.DeviceTrack}
	outer := s.begin(s.region("outer"), thread, 10, key("less").Int(-1), key("most").Uint(math.MaxUint64), key("half").Float(0.5),
		key("yes").Bool(true), key("text").String("first"), key("text").String("second"))
	s.begin(s.point("app", "mark", stream.Origin{Type: stream.Signal}), thread, 20)
	s.begin(s.point("app", "edge", stream.Origin{Type: stream.EdgeCreate}), thread, 20)
	outer.end(30, key("less").Int(math.MinInt64))
	s.begin(s.region("kernel"), device, 5).end(8)
	s.begin(s.region("kernel"), device, 7).end(9)
	s.begin(s.region("never ends"), thread, 40)
}

func TestOTF2KeepsEverySpanWholeHoweverTheyOverlap(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		from := time.Duration(rapid.IntRange(0, 6).Draw(t, "from"))
		selection := subscriber.Selection{From: from, To: from + time.Duration(rapid.IntRange(1, 30).Draw(t, "length")), Names: []string{"shown*"}}
		var want []string
		a := scriptedOTF2(t, dir, selection, func(s *script) {
			type opened struct {
				scriptedSpan
				name  string
				begin time.Duration
			}
			var open []opened
			var now time.Duration
			p := appProcess()
			for step := rapid.IntRange(0, 30).Draw(t, "steps"); step > 0 || len(open) > 0; step-- {
				now += time.Duration(rapid.IntRange(0, 2).Draw(t, "passes"))
				if step > 0 && (len(open) == 0 || rapid.IntRange(0, 2).Draw(t, "begins") > 0) {
					name := fmt.Sprint(rapid.SampledFrom([]string{"shown", "shown", "hidden"}).Draw(t, "name"), step)
					origin := rapid.SampledFrom([]stream.Origin{
						{Type: stream.Region}, {Type: stream.Lock}, {Type: stream.Region, Activity: stream.Background}, {Type: stream.Task, Kind: ompt.ImplicitTask},
					}).Draw(t, "origin")
					on := threadOf(p, rapid.Uint64Range(1, 2).Draw(t, "thread"))
					open = append(open, opened{s.begin(s.point("app", name, origin), on, now), name, now})
					continue
				}
				i := len(open) - 1 - rapid.IntRange(0, len(open)-1).Draw(t, "ends")
				ended := open[i]
				open = slices.Delete(open, i, i+1)
				ended.end(now)
				if strings.HasPrefix(ended.name, "shown") && now >= selection.From && ended.begin <= selection.To {
					isCut := ended.begin < selection.From || now > selection.To
					want = append(want, fmt.Sprint(ended.name, " thread ", ended.track.ID, int(max(ended.begin, from)), int(min(now, selection.To)), isCut))
				}
			}
		})
		var got []string
		for _, v := range a.visits() {
			got = append(got, fmt.Sprint(v.region.name, " ", v.location.name[:len("thread 1")], " ", v.begin, v.end, slices.Contains(v.attributes, "truncated=true")))
		}
		assert.ElementsMatch(t, want, got)
	})
}

func TestOTF2SetsAsideOnlyWhatDoesNotNest(t *testing.T) {
	a := scriptedOTF2(t, t.TempDir(), everything, func(s *script) {
		on, lock := threadOf(appProcess(), 1), s.point("app", "lock", stream.Origin{Type: stream.Lock})
		s.begin(lock, on, 1).end(2)
		for _, start := range []time.Duration{10, 20} {
			held := s.begin(lock, on, start)
			work := s.begin(s.region("work"), on, start+1)
			held.end(start + 2)
			work.end(start + 3)
		}
	})
	assert.Equal(t, []string{"thread 1 of app 7", "thread 1, overlapping, of app 7"}, a.locationNames())
	assert.Equal(t, []string{"1ns ENTER lock", "11ns ENTER work", "21ns ENTER work"}, a.lines(a.locations[0], "ENTER"))
	assert.Equal(t, []string{"10ns ENTER lock", "12ns LEAVE lock", "20ns ENTER lock", "22ns LEAVE lock"}, a.lines(a.locations[1]))
	assert.Equal(t, []string{`spans that do not nest, and are on locations named "overlapping": 2`}, a.notes)
}

// The span layer's own reader says what each trace has.
func TestOTF2HasEverySpanOfEveryStream(t *testing.T) {
	for _, path := range traces(t) {
		var want, got []string
		forks := 0
		replay(t, span.OnEnd(everything, func(s *span.Span) {
			switch s.Point.Origin().Kind {
			case ompt.Thread, ompt.InitialTask, ompt.Idle:
			case ompt.Parallel:
				forks++
			default:
				want = append(want, fmt.Sprint(s.Point.Stream().Name(), "/", s.Point.Origin().Kind, " ", int64(s.Begin), int64(s.End)))
			}
		}), []string{path})
		a := otf2Of(t, everything, path)
		for _, v := range a.visits() {
			const flush, taskCreate, artificial = 17, 21, 31
			if isInstant := v.begin == v.end && slices.Contains([]uint64{flush, taskCreate, artificial}, v.region.role); !isInstant {
				category, _, _ := strings.Cut(v.region.description, " in ")
				got = append(got, fmt.Sprint(category, " ", v.begin, v.end))
			}
		}
		require.NotEmpty(t, want)
		slices.Sort(want)
		slices.Sort(got)
		assert.Equal(t, want, got, path)
		assert.Equal(t, forks, a.count("THREAD_FORK"), path)
	}
}

func TestOTF2HasATeamOnlyIfItIsWhole(t *testing.T) {
	a := scriptedOTF2(t, t.TempDir(), everything, func(s *script) {
		p, now := appProcess(), time.Duration(0)
		parallel := s.point(ompt.Stream, "f", stream.Origin{Type: stream.Region, Kind: ompt.Parallel})
		share := s.point(ompt.Stream, "f", stream.Origin{Type: stream.Task, Kind: ompt.ImplicitTask})
		run := func(size int64, threads ...uint64) {
			now += 10
			region := s.begin(parallel, threadOf(p, 1), now, ompt.KeyRequested.Int(8))
			for index, thread := range slices.Backward(threads) {
				s.beginIn(region.id, share, threadOf(p, thread), now+1, ompt.KeyTeamSize.Int(size), ompt.KeyIndex.Int(int64(index))).end(now + 1)
			}
			region.end(now + 2)
		}
		run(3, 1, 3, 2)
		run(3, 1, 3, 2)
		run(2, 1, 2)
		run(3, 1, 2) // a member is missing
		run(2, 1, 1) // as a league's teams run in turn
	})
	require.Len(t, a.comms, 2)
	assert.Equal(t, []*otf2Location{a.locations[0], a.locations[2], a.locations[1]}, a.comms[0].a)
	assert.Equal(t, a.locations[:2], a.comms[1].a)
	assert.Equal(t, []string{
		"10ns THREAD_FORK 3 8 requested=8", "11ns THREAD_TEAM_BEGIN 0", "11ns ENTER !$omp parallel @f team_size=3 index=0",
		"11ns LEAVE !$omp parallel @f", "11ns THREAD_TEAM_END 0", "12ns THREAD_JOIN 3",
	}, a.lines(a.locations[0])[1:7])
	assert.Equal(t, []string{"11ns THREAD_TEAM_BEGIN 0", "21ns THREAD_TEAM_BEGIN 0", "31ns THREAD_TEAM_BEGIN 1"}, a.lines(a.locations[1], "TEAM_BEGIN"))
	assert.Equal(t, 3, a.count("THREAD_FORK"))
	assert.Equal(t, 12+2, a.count("ENTER"))
	assert.Equal(t, []string{"parallel regions that have no fork or team here, since their threads are not all in the export: 2"}, a.notes)
	assert.Equal(t, "false", a.properties["THREAD_FORK_JOIN_EVENT_COMPLETE"])
}

func TestOTF2NamesOpenMPAsScorePDoes(t *testing.T) {
	a := otf2Of(t, everything, "../test/e2e/testdata/released/v1.0.0/ompt.weft")
	const file, openMP = "/opt/app/constructs.c", 3
	assert.Subset(t, a.regions, []otf2Region{
		{"!$omp parallel @constructs.c:86", "ompt/implicit_task in main", file, 86, 5, openMP},
		{"!$omp loop @constructs.c:9", "ompt/loop in worksharing", file, 9, 3, openMP},
		{"!$omp implicit barrier @constructs.c:9", "ompt/barrier in worksharing", file, 9, 16, openMP},
	})
	assert.Equal(t, []string{"initial thread 1 of constructs 26536", "worker thread 2 of constructs 26536"}, a.locationNames()[:2])
	assert.Equal(t, "true", a.properties["THREAD_FORK_JOIN_EVENT_COMPLETE"])
}

func TestOTF2LetsGoroutinesShareLocations(t *testing.T) {
	const goroutines = 1000
	a := scriptedOTF2(t, t.TempDir(), everything, func(s *script) {
		p := appProcess()
		for id := uint64(0); id < goroutines; id += 2 {
			now := time.Duration(10 * id)
			first := s.begin(s.region("request"), stream.Track{Process: p, ID: id, Kind: stream.GoroutineTrack}, now)
			second := s.begin(s.region("request"), stream.Track{Process: p, ID: id + 1, Kind: stream.GoroutineTrack}, now+1)
			first.end(now + 2)
			second.end(now + 3)
		}
	})
	assert.Equal(t, []string{"goroutine 255 of app 7", "other goroutines 1 of app 7", "other goroutines 2 of app 7"}, a.locationNames()[255:])
	visits := a.visits()
	require.Len(t, visits, goroutines)
	for _, v := range visits {
		require.EqualValues(t, 2, v.end-v.begin)
	}
	assert.Equal(t, []string{"after the first 256 goroutines or 4096 threads of a process, the others share locations"}, a.notes)
}

const (
	largeSteps = 12_000
	longName   = 100_000
)

// largeAndAwkward needs several chunks of events and of definitions, and learns late that its first span does not nest.
func largeAndAwkward(s *script) {
	p, key := &stream.Process{PID: 7, Name: "a\x00b", Host: awkward}, metadata.NewKey("text")
	on := threadOf(p, 1)
	lock := s.begin(s.point("app", strings.Repeat("n", longName), stream.Origin{Type: stream.Lock}), on, 0, key.String(strings.Repeat("é", 1<<20)))
	var many []metadata.Attr
	for i := range 600 {
		many = append(many, metadata.NewKey(fmt.Sprint("key", i)).Int(-1))
	}
	outer := s.begin(s.region(awkward+"\x00"), on, 0, many...)
	steps := []*stream.Point{s.region("even"), s.region("odd")}
	for i := range time.Duration(largeSteps) {
		s.begin(steps[i%2], on, 1+2*i, key.String(fmt.Sprintf("%040d", i)), stream.KeyBytes.Int(-1)).end(2+2*i, key.Bytes([]byte{0, 0xff}))
	}
	lock.end(time.Second)
	outer.end(time.Second + 1)
	s.begin(steps[0], threadOf(&stream.Process{PID: 7, Name: p.Name}, 1), 0).end(1)
}

func TestOTF2SpansChunksAndKeepsTextAsText(t *testing.T) {
	a := scriptedOTF2(t, t.TempDir(), everything, largeAndAwkward)
	assert.Greater(t, len(a.file("traces/0.evt")), 2*256<<10)
	assert.Greater(t, len(a.file("traces.def")), 2*256<<10)
	const escaped = "say \"hi\",\\n<b>\ufffd\ufffd\\x1b[1m"
	assert.Equal(t, []string{`a\x00b 7 on ` + escaped, `a\x00b 7 #2 on unknown host`}, a.processes)

	visits := a.visits()
	require.Len(t, visits, largeSteps+3)
	for i, v := range visits[:largeSteps] {
		if v.begin != uint64(1+2*i) || v.attributes[0] != fmt.Sprintf("text=%040d", i) {
			require.Fail(t, "a visit is wrong", "%d: %v", i, v)
		}
	}
	outer, lock := visits[largeSteps], visits[largeSteps+1]
	assert.Equal(t, escaped+`\x00`, outer.region.name)
	assert.Len(t, outer.attributes, 509)
	assert.Len(t, lock.region.name, longName)
	assert.True(t, lock.attributes[0] == "text="+strings.Repeat("é", 65534)+"...") //nolint:testifylint // a failure would print it all
	assert.Equal(t, []string{
		`spans that do not nest, and are on locations named "overlapping": 1`,
		"attributes that are left out, since their event has too many: 91", "texts that are truncated to 128 KiB: 1",
	}, a.notes)
}

func TestAnEmptyOTF2ArchiveHasALocation(t *testing.T) {
	a := otf2Of(t, subscriber.Selection{Streams: []string{"other"}}, goTrace(t))
	assert.Equal(t, []string{"no thread of no process"}, a.locationNames())
	assert.Equal(t, []string{"the export is empty: the trace has nothing of what was asked for"}, a.notes)
}

func TestOTF2DependsOnNeitherCoresNorOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	paths := append(traces(t), simulate(t, mpitest.Job{Ranks: 5}, ringOf(20))[1:]...)
	archiveOf := func(cores int) map[string]string {
		runtime.GOMAXPROCS(cores)
		dir := t.TempDir()
		e := stream.Must(export.NewOTF2(dir, everything))
		summary, err := e.Replay(recording.ReplayOptions{}, paths...)
		require.NoError(t, err)
		finishOTF2(t, e, dir, summary)
		return filesBelow(t, dir)
	}
	want := archiveOf(1)
	slices.Reverse(paths)
	got := archiveOf(5)
	assert.Len(t, got, len(want))
	for name, content := range want {
		assert.Zero(t, strings.Compare(content, got[name]), name)
	}
}
