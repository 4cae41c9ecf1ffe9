package report_test

// Moving about in the timeline.

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/native/browser"
)

const (
	lanes       = "#timeline .lanes"
	panelTitle  = "#timeline .panel .title b"
	typedWindow = `all("#timeline input").map((box) => box.value)`
	// paintedTexts draws a canvas again, and returns each text on it with its colour, and whether it is wholly inside.
	paintedTexts = `((canvas) => {
		const pen = canvas.getContext("2d"), seen = [];
		pen.fillText = (text, x) => seen.push({ text, shade: pen.fillStyle, fits: x >= 0 && x + pen.measureText(text).width <= canvas.clientWidth + 0.5 });
		timeline.draw();
		delete pen.fillText;
		return seen;
	})(all(args[0])[0])`
	// isMarked is true if the selection's outline is in the window, and nothing covers it.
	isMarked = `((box) => box.width > 0 && document.elementFromPoint(box.left + box.width / 2, box.top + Math.min(box.height / 2, 8)) === all("` + lanes + `")[0])
		(all("#timeline .selected")[0].getBoundingClientRect())`
)

// pointInLane returns where a time is drawn on a lane of a track. Lanes count from that of the activity.
func pointInLane(p *browser.Page, track, lane int, at time.Duration) browser.Point {
	p.Box("#timeline .tracks")
	return browser.Eval[browser.Point](p, `((box) => ({
		X: Math.round(box.left + xOf(timeline.scale, args[2] - data.from)),
		Y: Math.round(box.top + timeline.layout.shown[args[0]].lanes[args[1]].top - timeline.scroller.scrollTop + 8),
	}))(timeline.canvas.getBoundingClientRect())`, track, lane, at)
}

func expectWindow(p *browser.Page, from, to string) { p.Expect(typedWindow, []string{from, to}) }

// race is a second of three goroutines. The first runs ten legs, each with a stride inside.
func race() *script {
	s := goroutines()
	for i := range time.Duration(10) {
		at := i * 100 * ms
		end := s.open(region, fmt.Sprint("leg ", int(i)), 1, at, s.newID(), 0)
		s.span(region, "stride", 1, at+10*ms, at+90*ms)
		end(at + 100*ms)
	}
	for depth := range time.Duration(12) {
		s.span(region, "dive", 10, 900*ms+depth*ms, 950*ms-depth*ms)
	}
	s.span(region, "watch", 2, 200*ms, 800*ms)
	s.span(region, "cheer<"+strings.Repeat("loud, ", 80)+"hoarse>", 10, 100*ms, 300*ms)
	return s
}

func TestTheTimelineByMouse(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	browser.Each(t, pageOf(t, race(), "race"), func(_ *testing.T, p *browser.Page) {
		p.Move(pointInLane(p, 0, 1, 350*ms))
		p.ExpectTexts("#tip", "leg 3\napp/unknown\n100 ms from 0.300000s")
		p.ClickAt(pointInLane(p, 0, 1, 350*ms))
		p.ExpectTexts(panelTitle, "leg 3")
		p.ExpectTexts("#timeline .when p", "app/unknown on goroutine 1", "100 ms from 0.300000s")
		p.Expect(isMarked, true)
		p.Click("#timeline .panel .title button")
		expectWindow(p, "0.250000s", "0.450000s")

		p.Reload()
		p.ExpectTexts(panelTitle, "leg 3")
		expectWindow(p, "0.250000s", "0.450000s")
		p.Back()
		expectWindow(p, "0.000000s", "1.000000s")
		p.Back()
		p.ExpectTexts(panelTitle)

		p.Expect("timeline.layout.lanes.length", 18)
		p.Click("#timeline [name=in]")
		expectWindow(p, "0.250000s", "0.750000s")
		p.Expect("timeline.layout.lanes.length", 11) // the deepest have nothing in view
		// The drag goes on above the canvas, and past its left edge.
		start := pointInLane(p, 0, 1, 700*ms)
		p.Drag(start, start.Plus(-20, 0), start.Plus(-40, -70), browser.Point{X: 2, Y: start.Y - 70})
		expectWindow(p, "0.500000s", "1.000000s")
		p.ExpectTexts(panelTitle)

		p.Click("#timeline [name=all]")
		p.DoubleClickAt(pointInLane(p, 1, 1, 500*ms))
		p.Expect("viewed().length", 250*ms)
		p.Holding("Control", func() { p.Wheel(pointInLane(p, 1, 1, 500*ms), 0, 300) })
		p.Expect("viewed().length > args[0]", true, 300*ms)
	})
}

func TestTheTimelineByKeyboard(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	browser.Each(t, pageOf(t, race(), "race"), func(t *testing.T, p *browser.Page) {
		p.ExpectMatch("#timeline .help", `← →.*\+ −.*Home.*Enter`)
		p.Move(pointInLane(p, 0, 1, 550*ms))
		p.ExpectMatch("#tip", "^leg 5")
		p.Press("+") // with no click before it
		expectWindow(p, "0.150000s", "0.850000s")
		p.Press("ArrowRight")
		expectWindow(p, "0.220000s", "0.920000s")
		p.ExpectMatch("#tip", "^leg 6")
		p.Press("Control+a", "ArrowLeft")
		expectWindow(p, "0.150000s", "0.850000s")
		p.Press("-")
		expectWindow(p, "0.000000s", "1.000000s")
		p.Press("w", "w", "Home")
		expectWindow(p, "0.000000s", "1.000000s")

		for _, step := range [][2]string{
			{"Enter", "leg 4"}, {"Shift+ArrowRight", "leg 5"}, {"ArrowDown", "stride"}, {"ArrowDown", "watch"}, {"ArrowUp", "stride"},
		} {
			p.Press(step[0])
			p.ExpectTexts(panelTitle, step[1])
		}
		p.Press("f")
		expectWindow(p, "0.370000s", "0.530000s")
		p.Press("Shift+ArrowLeft", "Shift+ArrowLeft") // which leaves the view
		expectWindow(p, "0.170000s", "0.330000s")
		p.Press("Escape")
		p.ExpectTexts(panelTitle)

		p.TabTo("#timeline [name=from]")
		p.Type("200ms")
		p.Press("Tab")
		p.Type("0.6")
		p.Press("Enter")
		expectWindow(p, "0.200000s", "0.600000s")
		assert.Contains(t, p.Fragment(), "from=0.200000s&to=0.600000s")
		for typed, complaint := range map[string]string{"soon": "Give a time", "100ms": "later than --from"} {
			p.Press("Control+a")
			p.Type(typed)
			p.Press("Enter")
			p.ExpectMatch("#timeline .tools output", complaint)
			p.Expect("viewed().length", 400*ms)
		}
	})
}

func TestSearchInTheTimeline(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	const shown = "timeline.layout.shown.map(({ name }) => name)"
	browser.Each(t, pageOf(t, race(), "race"), func(_ *testing.T, p *browser.Page) {
		p.Expect(shown, []string{"goroutine 1", "goroutine 2", "goroutine 10"})
		p.Click("#search input")
		p.Type("L*G ")
		p.ExpectTexts("#timeline .found", "10 matches")
		p.Expect(shown, []string{"goroutine 1"})
		opacity := `timeline.canvas.getContext("2d").getImageData(xOf(timeline.scale, args[1]), timeline.layout.lanes[args[0]].top + 1, 1, 1).data[3] > 200`
		p.Expect(opacity, true, 1, 150*ms)
		p.Expect(opacity, false, 2, 150*ms)

		p.TabTo("#timeline .tracks")
		p.Press("n", "n")
		p.ExpectTexts(panelTitle, "leg 1")
		p.Press("p", "p")
		p.ExpectTexts(panelTitle, "leg 9")

		p.Open("#q=hoarse&at=timeline") // which is at the end of 500 letters
		p.Expect(shown, []string{"goroutine 10"})
		p.Press("n")
		p.Click("#timeline .panel .unfold")
		p.ExpectMatch(panelTitle, `^cheer<(loud, ){80}hoarse>$`)

		p.Open("#q=nothing&span=7_7_7_7&from=9s&why=99")
		p.ExpectTexts("#timeline .found", "no matches")
		expectWindow(p, "0.000000s", "1.000000s")
	})
}

func TestTheTimelinesLabelsCanBeRead(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	browser.Each(t, pageOf(t, race(), "race"), func(_ *testing.T, p *browser.Page) {
		p.Expect(paintedTexts+".slice(-1).map(({ text, fits }) => [text, fits])", [][]any{{"1.0s", true}}, "#timeline .axis")
		// This looks at the pixels, so that it does not draw them itself.
		const isNameLight = `timeline.canvas.getContext("2d").getImageData(0, 0, 80, 16).data.some((red, i, all) => i % 4 === 0 && all[i + 3] > 128 && red > 180)`
		p.Expect(isNameLight, false)
		p.SetDark(true)
		p.Expect(isNameLight, true)
	})
}
