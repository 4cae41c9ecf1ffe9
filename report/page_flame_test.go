package report_test

// The page's flame graph.

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/native/browser"
)

// frameAt returns a point in a frame just beneath the roots.
func frameAt(p *browser.Page, across float64) browser.Point {
	const barHeight = 17
	return p.Box("#flame-graph canvas").At(across, 1.5*barHeight)
}

// expectFrameWidth waits until the selected frame has so many percent of the graph's width.
func expectFrameWidth(p *browser.Page, percent int) {
	p.Expect(`Math.round(100 * all("#flame-graph .marker")[0].offsetWidth / all("#flame-graph canvas")[0].offsetWidth)`, percent)
}

func TestAFrameGivesItsFigureBesideTheTablesAndLeadsToItsLongestSpan(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	browser.Each(t, pageOf(t, unevenSteps(), "steps"), func(t *testing.T, p *browser.Page) {
		const solve = "solve at app.c:20\nompt/parallel\n" +
			"On this path, with all that any thread ran for it: 4.40 s (86%), self 0 ns, count 10\n" +
			"In the table Spans, its own spans on all paths: total 2.20 s, self 0 ns"
		p.Move(frameAt(p, 0.3))
		p.ExpectTexts("#tip", solve)
		assert.Contains(t, p.Texts("#spans tr|solveapp.c:20ompt/parallel")[0], "0 ns2.20 s")
		p.ClickAt(frameAt(p, 0.3))
		expectFrameWidth(p, 100)
		expectToGoTo(p, 1500*ms, clickOn(p, "#flame-graph .lead"))
		p.Click("#flame-graph button|All")
		expectFrameWidth(p, 86)
		p.Open("")
		expectToGoTo(p, 2450*ms, func() { p.DoubleClickAt(frameAt(p, 0.89)) })

		p.Open("#at=flame-graph")
		pressOn(p, "#flame-graph .picture", "ArrowDown", "ArrowDown", "ArrowRight")()
		p.ExpectTexts("#flame-graph .detail b", "output at app.c:40")
		expectFrameWidth(p, 6)
		p.Press("+")
		expectFrameWidth(p, 100)
		p.Press("ArrowLeft", "Control+ArrowRight")
		p.ExpectTexts("#flame-graph .detail b", "solve at app.c:20")
		expectFrameWidth(p, 100)
		p.Press("Home")
		expectFrameWidth(p, 86)
		p.Reload()
		expectToGoTo(p, 1500*ms, pressOn(p, "#flame-graph .picture", "Enter"))

		pressOn(p, "#flame-graph button|Bottom up", "Enter")()
		pressOn(p, "#flame-graph .picture", "ArrowDown")()
		p.ExpectMatch("#flame-graph .detail p", `ompt/implicit_task\nSelf time on all paths.*: 3.20 s \(63%\)\nIn the table Spans.*total 4.40 s, self 3.20 s$`)
		p.Press("Escape")
		p.ExpectTexts("#flame-graph .detail")

		p.Open("#frame=99999&zoom=-1&tree=other")
		p.Expect(hasWork, true, "#flame-graph")
	})
}

func TestSampledFunctionsAreInTheFlameGraph(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	browser.Each(t, pageOf(t, plainProgram(), "plain"), func(t *testing.T, p *browser.Page) {
		assert.Subset(t, p.Texts("h2"), []string{"Flame graph", "Functions", "Hot lines"})
		p.Move(frameAt(p, 0.1))
		p.ExpectTexts("#tip", "solve at app.c:21\nsample/function, estimated from samples\n"+
			"On this path, with all that any thread ran for it: ~140 ms (70%), self 40.0 ms\n"+
			"In the table Functions, its CPU time on all paths, without spinning and MPI: total 140 ms, self 40.0 ms")
		pressOn(p, "#flame-graph .picture", "ArrowDown", "ArrowDown")()
		p.ExpectTexts("#flame-graph .detail b", "solve at app.c:21")
		p.Expect(`all("#functions tbody tr").filter((row) => !row.querySelector(".lead")).map((row) => row.textContent)`, []string{})
		expectTimelineOpen(p, pressOn(p, "#flame-graph .picture", "ArrowUp", "Enter"))
	})
	browser.Each(t, pageOf(t, sampledFaults(hostileFunction), "names"), func(t *testing.T, p *browser.Page) {
		assert.Contains(t, p.Texts(".finding b")[0], "</script><img/src=x/onerror=document.title=1>")
		p.Expect(`[document.title, all("img").length]`, []any{"names - weft", 0})
	})
}
