package report_test

// The page's tables, its names, and its search.

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/native/browser"
)

// phases has "phase N" run twice. Its longer span begins at N seconds, and takes N ms.
func phases(count int) *script {
	s := goroutines()
	for i := 1; i <= count; i++ {
		s.line = i
		at := time.Duration(i) * time.Second
		s.span(region, fmt.Sprint("phase ", i), 1, at-100*ms, at-100*ms+us)
		s.span(region, fmt.Sprint("phase ", i), 1, at, at+time.Duration(i)*ms)
	}
	return s
}

func TestATableSortsAndItsRowsLeadToTheirLongestSpan(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	browser.Each(t, pageOf(t, phases(20), "phases"), func(t *testing.T, p *browser.Page) {
		const first = "#spans tbody tr:first-child .first"
		p.Click("nav a|Spans")
		p.ExpectTexts(first, "phase 20")
		p.Click("#spans th button|Name")
		p.ExpectTexts("#spans tbody tr:nth-child(-n+2) .first", "phase 1", "phase 2")
		expectToGoTo(p, 12*time.Second, clickOn(p, "#spans td|phase 12"))

		pressOn(p, "#spans th button|Total", "Enter")()
		p.ExpectTexts(first, "phase 20")
		p.Press(" ")
		p.ExpectTexts(first, "phase 1")
		expectToGoTo(p, 2*time.Second, pressOn(p, "#spans tr:nth-child(2) .lead", "Enter"))

		assert.Len(t, p.Texts("#spans tbody tr"), 15)
		p.Click("#spans .more|Show all 20")
		p.Open(p.Fragment())
		assert.Len(t, p.Texts("#spans tbody tr"), 20)
		p.ExpectTexts(`#spans th[aria-sort="ascending"]`, "Total")
		p.ExpectTexts(first, "phase 1")
	})
}

func TestOneSearchFiltersAndMarksEveryPart(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	browser.Each(t, pageOf(t, unevenSteps(), "steps"), func(t *testing.T, p *browser.Page) {
		p.Click("#search input")
		p.Type("OutPut at ")
		p.ExpectTexts("#spans td.first", "output")
		p.ExpectTexts(".finding b", "output at app.c:40")
		p.ExpectTexts(".finding b mark", "output at")
		p.ExpectTexts("#flame-graph .found", "1 match")
		p.ExpectTexts("#flame-graph .tools .faint", "The matches cover 300 ms (6%).")
		p.ExpectTexts("#imbalance .found", "no matches")
		p.ExpectTexts("#imbalance table")
		assert.Contains(t, p.Texts("nav .unmatched"), "Imbalance")
		assert.NotContains(t, p.Texts("nav .unmatched"), "Spans")
		p.Click("#flame-graph button|Next match")
		p.ExpectTexts("#flame-graph .detail b", "output at app.c:40")

		p.Press("/")
		p.Type("fi*sh")
		p.ExpectTexts("#imbalance td.first mark", "fi", "sh")
		p.ExpectTexts("#findings .found", "no matches")
		p.Expect("location.hash.includes('q=fi*sh')", true)
		p.Reload()
		p.Expect(`all("#search input")[0].value`, "fi*sh")
		p.ExpectTexts("#imbalance td.first", "finish")

		p.Press("/")
		p.Type("(no[where")
		p.ExpectTexts("#search output", "no matches")
		p.Press("Escape")
		p.ExpectTexts("#search output", "")
		p.ExpectTexts("mark")
		assert.Len(t, p.Texts(".finding"), 2)
	})
}

func TestLongNamesAreToldApartAndFoundAnywhere(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	s, filler := goroutines(), strings.Repeat("Kokkos::View<double**>, ", 100)
	nameOf := func(tag string) string {
		return "run<" + filler + tag + ", " + filler + "Deep" + tag + ", " + filler + ">"
	}
	s.span(region, nameOf("Forces"), 1, 0, 2*ms)
	s.span(region, nameOf("Energy"), 1, 2*ms, 3*ms)
	browser.Each(t, pageOf(t, s, "long"), func(t *testing.T, p *browser.Page) {
		p.ExpectMatch("#spans td.first", `^run.{0,90}Forces.{0,90}\nrun.{0,90}Energy.{0,90}$`)
		p.Click("#spans .unfold")
		p.ExpectTexts("#spans .whole", nameOf("Forces"))
		pressOn(p, "#spans .unfold", "Enter")()
		p.ExpectTexts("#spans .whole")
		assert.Empty(t, p.Fragment(), "the button is no lead")

		p.Press("/")
		p.Type("DeepEnergy")
		p.ExpectTexts("#spans mark", "DeepEnergy")
		p.ExpectTexts("#flame-graph .found", "1 match")
		pressOn(p, "#flame-graph .picture", "n")()
		pressOn(p, "#flame-graph .unfold", "Enter")()
		p.ExpectTexts("#flame-graph .whole", nameOf("Energy"))
	})
}
