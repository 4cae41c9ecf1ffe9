package report_test

// From a finding, a row or a frame to its worst instance, and what the timeline says of that.

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/adapter/sycl"
	"github.com/weft/weft/internal/native/browser"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/report"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// leadOf gives an ID to the button of the first entry whose text matches, and returns its selector.
func leadOf(p *browser.Page, entries, pattern string) string {
	p.Expect(`(() => {
		all("#chosen").forEach((old) => old.removeAttribute("id"));
		const found = all(args[0]).find((entry) => new RegExp(args[1]).test(entry.textContent))?.querySelector(".lead");
		return found ? (found.id = "chosen") : all(args[0]).map((entry) => entry.textContent);
	})()`, "chosen", entries, pattern)
	return "#chosen"
}

func expectPanel(p *browser.Page, title, why, when string) {
	p.ExpectTexts(panelTitle, title)
	p.ExpectMatch("#timeline .why", why)
	p.ExpectMatch("#timeline .when", regexp.QuoteMeta(when))
	p.Expect(isMarked, true)
}

// faulty has three faults. The worst instance of each is neither the first nor the longest span of its place.
func faulty() *script {
	s := threads()
	s.line = 7
	return s.openMP(func() time.Duration {
		at := s.share("solve", 0, 200*ms, 190*ms)
		at = s.share("solve", at, 20*ms, 150*ms)
		at = s.share("solve", at, 100*ms, 50*ms)
		s.runs(2, 200*ms, 350*ms, "main:3 sweep:20")
		s.off(2, 300*ms, 304*ms, true)

		for _, held := range []time.Duration{30 * ms, 90 * ms} { // from 450 ms
			at = s.team("tally", at, func() time.Duration {
				mutex := number(metadata.NewKey("wait_id"), 5)
				s.span(critical, "guard", 2, at, at+held, mutex, metadata.NewKey("note").String("<b>"))
				s.span(wait, "enter", 1, at+10*ms, at+held, mutex)
				return s.meet("tally", at+held, at+held)
			})
		}
		at = s.share("last", at+20*ms, 10*ms, 10*ms) // from 590 ms
		s.runs(1, at, at+240*ms, "main:4 write:30")
		s.runs(1, at+240*ms, at+300*ms, "main:4 flush:40")
		return s.share("last", at+300*ms, 100*ms, 100*ms)
	})
}

func TestFindingsLeadToTheirWorstInstances(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	browser.Each(t, pageOf(t, faulty(), "faulty"), func(_ *testing.T, p *browser.Page) {
		p.Click(leadOf(p, ".finding", "imbalance.*solve"))
		expectPanel(p, "thread 2", "most uneven run", "150 ms from 0.200000s")
		p.ExpectMatch("#timeline .when", "waiting for a CPU for 4.00 ms")
		p.ExpectTexts("#timeline .sampled p", "100% sweep in app", "of 150 ms of samples")

		p.Press("Home")
		p.ClickAt(pointInLane(p, 0, 5, 300*ms))
		p.ExpectMatch("#timeline .waited", "thread 2 was the last to arrive: 130 ms of the wait")
		p.Click("#timeline .waited button")
		p.ExpectMatch("#timeline .when", "130 ms from 0.220000s")
		p.ExpectMatch("#timeline .sampled", "100% sweep")

		p.Click(leadOf(p, ".finding", "contention"))
		expectPanel(p, "enter at app.c:7", "longest wait for the lock", "80.0 ms from 0.490000s")
		p.ExpectMatch("#timeline .when", `src/app\.c:7`)
		p.ExpectMatch("#timeline .waited", "thread 2 held the lock: 80.0 ms of the wait.*guard at app.c:7")
		p.ClickAt(pointInLane(p, 1, 2, 530*ms))
		p.ExpectTexts(panelTitle, "guard at app.c:7")
		p.ExpectTexts("#timeline .attributes p", "wait_id 5", "note <b>")

		p.Open("")
		p.TabTo(leadOf(p, ".finding", "serial"))
		p.Press("Enter")
		expectPanel(p, "thread 1", "serial code", "300 ms from 0.600000s")
		p.ExpectTexts("#timeline .sampled p", "80% write in app", "20% flush in app", "of 300 ms of samples")
		p.Open(p.Fragment())
		expectPanel(p, "thread 1", "serial code", "300 ms from 0.600000s")

		p.Click(leadOf(p, "#functions tbody tr", "flush"))
		expectPanel(p, "thread 1", "every sample had the function", "60.0 ms from 0.840500s")
		p.Click(leadOf(p, "#spans tbody tr", "solve.*implicit_task"))
		expectPanel(p, "solve at app.c:7", "longest of its spans", "200 ms from 0.000000s")
	})
}

func TestTheCriticalPathOfTasksIsShown(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	s := goroutines()
	for id := range uint64(4) {
		s.add(node, "step", 1, 0, id+1, 0)
	}
	for _, e := range [][2]uint64{{1, 2}, {1, 3}, {2, 4}, {3, 4}} {
		s.add(edge, "edge", 1, 0, 0, 0, stream.KeySource.Uint(e[0]), stream.KeyTarget.Uint(e[1]))
	}
	s.open(job, "first", 1, 0, 1, 0)(100 * ms)
	s.open(job, "short", 1, 100*ms, 2, 0)(200 * ms)
	s.open(job, "long", 2, 100*ms, 3, 0)(400 * ms)
	s.open(job, "last", 1, 400*ms, 4, 0)(500 * ms)
	browser.Each(t, pageOf(t, s, "graph"), func(_ *testing.T, p *browser.Page) {
		p.Expect(isOnPath, false, 1, 150*ms)
		p.Click("#timeline [name=path]")
		p.Expect(isOnPath, true, 0, 50*ms)
		p.Expect(isOnPath, false, 0, 150*ms)
		p.Expect(isOnPath, true, 1, 150*ms)
		p.Expect(isOnPath, true, 0, 450*ms)
		p.Press("c")
		p.Expect(isOnPath, false, 1, 150*ms)
	})
}

// isOnPath is true if a track has the critical path's colour at a time.
const isOnPath = `timeline.canvas.getContext("2d").getImageData(
	xOf(timeline.scale, args[1]), timeline.layout.shown[args[0]].lanes[0].top - timeline.scroller.scrollTop + 1, 1, 1).data.join() === "22,163,74,255"`

func pageOfSimulated(t *testing.T, ranks int, program func(mpitest.Rank)) string {
	paths, err := mpitest.Job{Ranks: ranks, Latency: ms}.Write(t.TempDir(), program)
	require.NoError(t, err)
	return pageOfJob(t, paths)
}

func TestAWaitNamesTheLateRank(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	page := pageOfSimulated(t, 12, func(r mpitest.Rank) {
		for _, work := range []time.Duration{100 * ms, 300 * ms, 50 * ms} {
			switch r.Number {
			case 0:
				r.At(20).Recv(1, 0)
			case 1:
				r.Range("assemble", work)
				r.At(10).Send(0, 0, 2048)
			}
		}
	})
	// inkBetween counts the dark pixels in the gap between the first two ranks.
	const inkBetween = `timeline.canvas.getContext("2d").getImageData(timeline.scale.left, timeline.layout.headings[1].top - timeline.scroller.scrollTop - 3, timeline.scale.width, 1)
		.data.some((alpha, i) => i % 4 === 3 && alpha > 0)`
	browser.Each(t, page, func(t *testing.T, p *browser.Page) {
		titles := browser.Eval[[]string](p, "timeline.layout.headings.map(({ title }) => title)")
		require.Len(t, titles, 12)
		for rank, title := range titles {
			assert.Regexp(t, fmt.Sprintf(`^rank %d\b`, rank), title)
		}
		p.Expect(inkBetween, true)
		p.Click("#timeline [name=arrows]")
		p.Expect(inkBetween, false)
		p.Press("c")
		p.Expect(isOnPath, true, 1, 200*ms)
		p.Expect(isOnPath, false, 0, 200*ms)
		p.Press("c", "m")
		p.Expect(inkBetween, true)

		p.Click(leadOf(p, "#waits-for-other-ranks tbody tr", "MPI_Recv"))
		expectPanel(p, "MPI_Recv at app.c:20", "longest wait", "300 ms from 0.101000s")
		p.ExpectMatch("#timeline .waited", `rank 1\b.* sent late: 299 ms of the wait.*assemble`)
		p.ExpectTexts("#timeline .messages p", "2.0 KiB from rank 1, 1.00 ms from send to receipt")
		p.Press("Shift+ArrowRight")
		p.ExpectMatch("#timeline .waited", `sent late: 49.0 ms of the wait`)
		p.TabTo("#timeline .waited button")
		p.Press("Enter")
		p.ExpectMatch("#timeline .inside", "100% assemble")
	})
}

func TestHundredsOfRanksHaveAHeatMap(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	const ranks, slow = 600, 570
	page := pageOfSimulated(t, ranks, func(r mpitest.Rank) {
		work := 100 * ms
		if slow <= r.Number && r.Number < slow+3 { // which fill one row of the map
			work = 400*ms + time.Duration(r.Number-slow)*ms
		}
		r.Range("step", work)
		r.Barrier()
	})
	const isWork = `((canvas) => canvas.getContext("2d").getImageData(xOf(timeline.scale, 3e8), canvas.height * args[0] / 600, 1, 1).data)(timeline.heat.canvas)[3] > 200`
	browser.Each(t, page, func(_ *testing.T, p *browser.Page) {
		p.ExpectMatch("#timeline .limit", "Tracks after the first 512 show only their activity")
		p.Expect(isWork, true, slow)
		p.Expect(isWork, false, slow-3)
		p.Expect("timeline.layout.shown.map(({ process }) => process.rank).every((rank, i) => rank === i)", true)

		heat := p.Box("#timeline .heat canvas")
		p.ClickAt(heat.At(0.5, heat.Height/2))
		p.ExpectMatch(panelTitle, `of rank (29[6-9]|30[0-3])\b`)
		p.Expect(isMarked, true)
		p.Press("Escape", "PageDown", "ArrowDown")
		p.ExpectMatch(panelTitle, `of rank 60\b`)

		p.Click(leadOf(p, "#spans tbody tr", "step"))
		expectPanel(p, "step", "longest", "of rank 572")
	})
}

// crowded has more goroutines, spans and attributes than a page holds. Its one slow "tick" is short beside the resolution.
func crowded() *script {
	s, key := goroutines(), metadata.NewKey("step")
	for i := range time.Duration(120_000) {
		at, length := i*997*us, 900*time.Nanosecond
		if i == 77_003 {
			length = 2 * us
		}
		s.span(region, "tick", uint64(1+i%200), at, at+length, key.String(fmt.Sprint(int(i), strings.Repeat("<", 150))))
	}
	for i := range time.Duration(200) {
		s.span(region, "late", uint64(1000+i), 100*time.Second, 100*time.Second+(i+1)*ms)
	}
	return s
}

func TestTheWorstInstanceIsKeptAtTheLimits(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	page := pageOf(t, crowded(), "crowded")
	assert.Less(t, len(page), 10_000_000)
	browser.Each(t, page, func(_ *testing.T, p *browser.Page) {
		p.ExpectMatch("#timeline .limit", `^Spans within .* are drawn as one.*\nOnly the first 256 tracks are drawn\.$`)
		p.Click(leadOf(p, "#spans tbody tr", "tick"))
		expectPanel(p, "tick", "longest", "goroutine 42.00 us from 76.771991s")
		p.ExpectMatch("#timeline .attributes", "step 77003<<<")
		p.Press("Shift+ArrowLeft")
		p.ExpectMatch(panelTitle, `^\d+ spans, such as tick$`)

		p.TabTo(leadOf(p, "#spans tbody tr", "late"))
		p.Press("Enter")
		expectPanel(p, "late", "longest", "goroutine 1199200 ms from 100.000000s")
	})
}

// pageData is as much of what a page is made from as the tests below read.
type pageData struct {
	Findings []struct {
		Kind string
		Lead int
	}
	Constructs []struct{ Label string }
	RankBars   []struct{ Lead int }
	Tables     []struct{ Rows []struct{ Lead int } }
	TopDown    []frameData
	BottomUp   []frameData
	Timeline   struct {
		Leads  [][7]int64
		Texts  []string
		Tracks []struct {
			Name          string
			Samples, Path []int64
		}
		Details []struct {
			Sampled time.Duration
			Cause   []int64
		}
		Messages [][6]int64
		Thinned  int
	}
}

type frameData struct {
	Construct, Lead int
	Children        []frameData
}

func dataOf(t *testing.T, page string) (d pageData) {
	_, rest, _ := strings.Cut(page, `<script id="data" type="application/json">`)
	require.NoError(t, json.NewDecoder(strings.NewReader(rest)).Decode(&d))
	return d
}

// whenOf returns the begin and the length of the instance of a frame.
func (d *pageData) whenOf(forest []frameData, path ...string) (when [2]time.Duration) {
	for _, f := range forest {
		switch {
		case !strings.HasPrefix(d.Constructs[f.Construct].Label, path[0]):
		case len(path) > 1:
			return d.whenOf(f.Children, path[1:]...)
		default:
			return [2]time.Duration{time.Duration(d.Timeline.Leads[f.Lead][2]), time.Duration(d.Timeline.Leads[f.Lead][3])}
		}
	}
	return when
}

func TestAFrameLeadsToAnInstanceWithItsCallers(t *testing.T) {
	s := threads()
	for i, caller := range []string{"read", "write"} {
		at, length := time.Duration(i)*100*ms, time.Duration(50-30*i)*ms
		end := s.open(region, caller, 1, at, s.newID(), 0)
		s.span(region, "copy", 1, at+10*ms, at+10*ms+length)
		s.runs(1, at+10*ms, at+10*ms+length, "main "+caller+"_all move")
		end(at + 100*ms)
	}
	d := dataOf(t, pageOf(t, s, "callers"))
	assert.Equal(t, [2]time.Duration{10 * ms, 50 * ms}, d.whenOf(d.TopDown, "read", "copy"))
	assert.Equal(t, [2]time.Duration{110 * ms, 20 * ms}, d.whenOf(d.TopDown, "write", "copy"))
	assert.Equal(t, [2]time.Duration{110*ms + period/2, 20 * ms}, d.whenOf(d.TopDown, "write", "copy", "main", "write_all", "move"))
	assert.Equal(t, [2]time.Duration{110*ms + period/2, 20 * ms}, d.whenOf(d.BottomUp, "move", "write_all"))
}

func TestEveryFindingOfARealRunLeadsSomewhere(t *testing.T) {
	whyByKind := map[string]string{
		"imbalance": "most uneven", "contention": "wait for the lock", "outlier": "slowest run", "serial": "serial code|critical path",
		"tiny_work": "typical", "repeated_copy": "after the first", "leak": "never freed",
	}
	seen := make(map[string]bool)
	for _, path := range storedTraces(t) {
		d := dataOf(t, pageOfJob(t, []string{path}))
		for _, f := range d.Findings {
			require.NotZero(t, f.Lead, "%s in %s", f.Kind, path)
			assert.Regexp(t, whyByKind[f.Kind], d.Timeline.Texts[d.Timeline.Leads[f.Lead][6]], "%s in %s", f.Kind, path)
			seen[f.Kind] = true
		}
		if strings.HasSuffix(path, "openmp-chain.weft") {
			assert.NotEmpty(t, append(d.Timeline.Tracks[0].Path, d.Timeline.Tracks[1].Path...))
		}
	}
	assert.Subset(t, seen, map[string]bool{"imbalance": true, "contention": true, "outlier": true, "serial": true, "leak": true})
}

func TestThinnedSamplesKeepTheirTimeAndASpanCountsThemAll(t *testing.T) {
	t.Parallel()
	const whole = 130_001 * period
	s := threads()
	s.span(region, "run", 1, 0, whole)
	s.runs(1, 0, whole, "main work")
	d := dataOf(t, pageOf(t, s, "long")).Timeline
	var drawn time.Duration
	for i := 1; i < len(d.Tracks[0].Samples); i += 3 {
		drawn += time.Duration(d.Tracks[0].Samples[i])
	}
	assert.Equal(t, 4, d.Thinned)
	assert.InDelta(t, whole/period/4, len(d.Tracks[0].Samples)/3, 3)
	assert.Equal(t, whole, drawn)
	assert.Equal(t, whole, d.Details[1].Sampled)
}

// causes has a line for each wait that has one, with its times from the start of the window.
func (d *pageData) causes() (lines []string) {
	for _, detail := range d.Timeline.Details {
		if c := detail.Cause; c != nil {
			texts := d.Timeline.Texts
			lines = append(lines, fmt.Sprintf("%s: %s, %v + %v, %s", texts[c[0]], d.Timeline.Tracks[c[1]].Name, time.Duration(c[2]), time.Duration(c[3]), texts[c[4]]))
		}
	}
	return lines
}

func TestWaitsForTasksAndForWorkHaveCauses(t *testing.T) {
	s := threads()
	s.openMP(func() time.Duration {
		at := s.team("walk", 0, func() time.Duration {
			creator := s.lastID - 1 // the first thread's implicit task
			s.open(task, "child", 2, 10*ms, s.newID(), creator)(50 * ms)
			s.open(task, "stranger", 2, 50*ms, s.newID(), 999)(55 * ms)
			s.span(taskwait, "join", 1, 20*ms, 60*ms)
			return s.meet("walk", 60*ms, 60*ms)
		})
		s.span(idle, "walk", 2, at, 101*ms)
		s.span(parallel, "next", 1, 100*ms, 110*ms)
		return 110 * ms
	})
	d := dataOf(t, pageOf(t, s, "waits"))
	assert.ElementsMatch(t, []string{"task: thread 2, 20ms + 30ms, child", "region: thread 1, 60ms + 40ms, next"}, d.causes())
	d = dataOf(t, pageOf(t, s, "waits", report.Narrow(subscriber.Selection{From: 70 * ms})))
	assert.Equal(t, []string{"region: thread 1, 0s + 30ms, next"}, d.causes())
}

func TestTheLockHolderIsTheOneThatHadMostOfTheWait(t *testing.T) {
	s := goroutines()
	s.span(holding, "table", 1, 0, 50*ms) // the longest hold, but mostly before the wait
	s.span(holding, "table", 2, 50*ms, 80*ms)
	s.span(holding, "table", 3, 80*ms, 85*ms)
	s.span(locking, "table", 4, 40*ms, 85*ms)
	d := dataOf(t, pageOf(t, s, "locks"))
	assert.Equal(t, []string{"lock: goroutine 2, 50ms + 30ms, table"}, d.causes())
}

func TestADeviceHasItsName(t *testing.T) {
	s := threads()
	s.add(sortOf(sycl.Stream, stream.QueueCreate, sycl.Queue, stream.Overhead), "queue", 1, 0, 0, 0, sycl.KeyDevice.Int(1), sycl.KeyText.String("Arc"))
	s.tracks = stream.DeviceTrack
	for _, track := range []uint64{101_000_000, 102_000_000, 102_000_001} {
		s.span(sortOf(sycl.Stream, stream.Task, sycl.Kernel, stream.Active), "axpy", track, ms, 2*ms)
	}
	tracks, text := dataOf(t, pageOf(t, s, "devices")).Timeline.Tracks, textOf(t, s.result(), 0, "threads")
	for i, name := range []string{"SYCL device 0", "SYCL device 1 (Arc)", "SYCL device 1 (Arc), lane 1"} {
		assert.Equal(t, name, tracks[i].Name)
		assert.Contains(t, text, name+"\n")
	}
}

func TestAConstructAmongVeryManyStillLeadsToItsLongest(t *testing.T) {
	t.Parallel()
	s := goroutines()
	for i := range time.Duration(40_000) { // these push the instance of the short one out
		s.span(region, fmt.Sprint("step ", int(i)), 1, i*10*us, i*10*us+5*us+i/10)
		s.span(region, "short", 2, i*10*us, i*10*us+us+min(i%1000, 999))
	}
	d := dataOf(t, pageOf(t, s, "many"))
	assert.Equal(t, [2]time.Duration{9990 * us, 1999}, d.whenOf(d.TopDown, "short"))
}

func TestTheLongestOfVeryManyMessagesAreKept(t *testing.T) {
	t.Parallel()
	const count, kept = 45_000, 20_000
	d := dataOf(t, pageOfSimulated(t, 2, func(r mpitest.Rank) {
		for i := range time.Duration(count) {
			if r.Number == 0 {
				r.Send(1, 0, 8)
				r.Work(100 * ms)
				continue
			}
			late := 2*ms + (i*7919%count)*us // each length once, in no order
			r.Work(late)
			r.Recv(0, 0)
			r.Work(100*ms - late)
		}
	})).Timeline
	require.Len(t, d.Messages, kept)
	assert.Equal(t, int64((kept-1)*us), d.Messages[0][3]-d.Messages[kept-1][3])
	assert.InDelta(t, int64(2*ms+count*us), d.Messages[0][3], float64(2*us))
}
