package report_test

// The page's findings, with their source, and its breakdown of lost time.

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native/browser"
	"github.com/weft/weft/report"
)

// unevenSteps runs "solve" ten times, and the seventh, from 1300 to 1700 ms, is the most uneven. Then "output" runs alone, from 2300 ms.
func unevenSteps() *script {
	s := threads()
	return s.openMP(func() (at time.Duration) {
		s.line = 7
		at = s.share("prepare", 0, 100*ms, 100*ms)
		s.line = 20
		for step := range 10 {
			longer := 200 * ms
			if step == 6 {
				longer = 400 * ms
			}
			at = s.share("solve", at, longer, 100*ms)
		}
		s.line = 40
		s.span(region, "output", 1, at, at+300*ms)
		s.line = 50
		return s.share("finish", at+300*ms, 100*ms, 100*ms)
	})
}

// expectToGoTo follows a lead, checks that the timeline marks something near a moment, and goes back.
func expectToGoTo(p *browser.Page, moment time.Duration, follow func()) {
	follow()
	p.Expect(`(({ from, to }) => from <= args[0] && args[0] <= to && to - from < data.window)(state.window)`, true, moment)
	p.Expect(isMarked, true)
	p.Back()
	p.Expect(`state.get("from") + state.get("to")`, "")
}

func pressOn(p *browser.Page, selector string, keys ...string) func() {
	return func() {
		p.TabTo(selector)
		p.Press(keys...)
	}
}

func clickOn(p *browser.Page, selector string) func() { return func() { p.Click(selector) } }

func sourceFolder(t *testing.T) string {
	var code strings.Builder
	for line := 1; line <= 30; line++ {
		fmt.Fprintf(&code, "\tputs(\"<b>%d\\n\u202e\");\n", line)
	}
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "src"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "src", "app.c"), []byte(code.String()), 0o600))
	return dir
}

func TestAFindingShowsItsSourceAndLeadsToItsWorstInstance(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	browser.Each(t, pageOf(t, unevenSteps(), "steps", report.WithSource(sourceFolder(t))), func(t *testing.T, p *browser.Page) {
		p.ExpectTexts(".finding b", "solve at app.c:20", "output at app.c:40")
		p.ExpectTexts(".source summary", "src/app.c:20")
		p.ExpectTexts(".source .here", "\t"+`puts("<b>20\n\u202e");`)
		p.Expect(`all(".source pre > div").map((line) => line.dataset.line).join()`, "15,16,17,18,19,20,21,22,23,24,25")
		p.ExpectTexts(".no-source", "No source: src/app.c ends before line 40, so it is not the file that was compiled")
		p.Click(".source summary")
		p.ExpectTexts(".source .here")
		pressOn(p, ".source summary", "Enter")()
		assert.Len(t, p.Texts(".source .here"), 1)

		expectToGoTo(p, 1600*ms, clickOn(p, ".finding b|solve"))
		expectToGoTo(p, 2450*ms, pressOn(p, ".finding:nth-child(2) .lead", "Enter"))
	})
}

func TestAPageHasSourceOnlyFromAFolderThatWasGiven(t *testing.T) {
	assert.NotContains(t, pageOf(t, unevenSteps(), "steps"), `"source":`)
	r, summary := unevenSteps().replay(report.ForHTML(), report.WithSource(filepath.Join(t.TempDir(), "absent")))
	assert.ErrorIs(t, r.WriteHTML(io.Discard, "", summary, 0), os.ErrNotExist)
}

func TestLostTimeIsAPictureThatLeadsToItsPlaces(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	browser.Each(t, pageOf(t, unevenSteps(), "steps"), func(_ *testing.T, p *browser.Page) {
		p.ExpectMatch("#lost-time > div > p", `^Of 2.70 s, useful work took 1.95 s \(72%\), and 750 ms \(28%\) was lost. .* hatched.$`)
		p.ExpectTexts(".cause .entry, .cause strong", "imbalance", "600 ms (22%)", "serial code", "150 ms (6%)")
		p.ExpectTexts(".places p", "600 mssolve at app.c:20", "150 msone-timeoutput at app.c:40")
		p.ExpectTexts(".finding .period", "one-time")
		const percents = `all(".window > span").map((part) => Math.round(100 * part.offsetWidth / part.parentElement.offsetWidth))`
		p.Expect(percents, []int{72, 22, 0, 0, 6}) // each cause has its steady part, and then the rest
		expectToGoTo(p, 1600*ms, clickOn(p, ".window > span:nth-child(2)"))
		expectToGoTo(p, 2450*ms, pressOn(p, ".cause:last-child .lead", "Enter"))

		p.Press("/")
		p.Type("one-time")
		p.ExpectTexts(".cause .entry", "serial code")
		p.ExpectTexts("#losses td.first", "output at app.c:40")
	})
}
