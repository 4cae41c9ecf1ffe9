package report_test

// The page's chart of memory, its themes, its layout and its units.

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/native/browser"
)

// brieflyFull has 3 MiB live from 600 to 700 ms of its second, 1 MiB around that, and none in its first half.
func brieflyFull() *script {
	s := threads()
	s.span(kernel, "run", 1, 0, time.Second)
	s.block(allocate, "small", 550*ms, 1, mib)
	s.block(allocate, "large", 600*ms, 2, 2*mib)
	s.block(deallocate, "large", 700*ms, 2, 2*mib)
	s.block(deallocate, "small", 900*ms, 1, mib)
	return s
}

// inkOfLabels is the red of the most opaque pixel in the left 60 of the last canvas in args[0], or -1 if nothing is there.
const inkOfLabels = `((canvas) => {
	const pixels = canvas.getContext("2d").getImageData(0, 0, 60, canvas.height - 30).data;
	let best = 3;
	for (let alpha = 3; alpha < pixels.length; alpha += 4) if (pixels[alpha] > pixels[best]) best = alpha;
	return pixels[best] === 0 ? -1 : pixels[best - 3];
})(all(args[0] + " canvas").pop())`

// expectFaintLabels takes the red of the colour that page.css calls faint.
func expectFaintLabels(p *browser.Page, part string, isDark bool) {
	red := map[bool]int{false: 0x66, true: 0x97}[isDark]
	p.Expect("Math.abs("+inkOfLabels+" - args[1]) <= 3", true, part, red)
}

func TestMemoryStatesItsPeakAndKeepsItsAxis(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	browser.Each(t, pageOf(t, brieflyFull(), "memory"), func(_ *testing.T, p *browser.Page) {
		const windowInTenths = "[state.window.from, state.window.to].map((ns) => Math.round(ns / 1e8))"
		p.ExpectTexts("#memory .peaks p", "Host: a peak of 3.0 MiB at 0.600000s")
		expectToGoTo(p, 600*ms, clickOn(p, "#memory .peaks b"))
		expectToGoTo(p, 600*ms, pressOn(p, "#memory .lead", "Enter"))

		plot := p.Box("#memory .u-over")
		p.Move(plot.At(0.65, 50))
		p.ExpectMatch("#tip", `\nHost: 3.0 MiB$`)
		p.Drag(plot.At(0.1, 50), plot.At(0.2, 50), plot.At(0.3, 50))
		p.Expect(windowInTenths, []int{1, 3})
		p.ExpectMatch("#tip", `\nHost: 0 B$`)
		p.Settle()
		expectFaintLabels(p, "#memory", false)
		p.SetDark(true)
		expectFaintLabels(p, "#memory", true)
		p.DoubleClickAt(p.Box("#memory .u-over").Middle())
		p.Expect(windowInTenths, []int{0, 10})

		pressOn(p, "#memory .picture", "+", "ArrowRight")()
		p.Expect(windowInTenths, []int{3, 8})
		p.Press("Control+ArrowLeft", "Home")
		p.Expect(windowInTenths, []int{0, 10})

		p.Press("/")
		p.Type("cuda")
		p.ExpectTexts("#memory .found", "no matches")
	})
}

func TestThePageFitsANarrowWindowAndFollowsTheTheme(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	const name = "Kokkos::Impl::ParallelFor<LAMMPS_NS::PairComputeFunctor<LAMMPS_NS::PairLJCutKokkos<Kokkos::OpenMP>, 4, true, 0>>"
	const scrollsSideways = `[document.documentElement, ...all(".wide")].filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.parentElement?.id ?? "the page")`
	const clearsHeader = `((gap) => gap >= 0 && gap < 60)(all("#spans h2")[0].getBoundingClientRect().top - all("header")[0].getBoundingClientRect().bottom)`
	check := func(_ *testing.T, p *browser.Page) {
		for _, width := range []int{1024, 800} {
			p.Resize(width, 600)
			p.Expect(scrollsSideways, []string{})
		}
		p.Click("nav a|Spans")
		p.Expect(clearsHeader, true)
		p.Open("#at=spans")
		p.Expect(clearsHeader, true)
		pressOn(p, "nav a|Spans", "Enter", "Tab")()
		p.Expect(`document.activeElement.closest("section").id`, "spans")
	}
	browser.Each(t, pageOf(t, everything(name), name), check)
	browser.Each(t, pageOfJob(t, ringOf(t, 3, name, true)), func(t *testing.T, p *browser.Page) {
		check(t, p)
		expectFaintLabels(p, "#time-by-rank", false)
		p.SetDark(true)
		expectFaintLabels(p, "#time-by-rank", true)
	})
}

func TestThePageWritesUnitsAsTheTextDoes(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	numbers := []int64{0, 9, 10, 999, 1000, 1023, 1024, 1125, 2500, 9995, 10188, 10700, 10701, 99950, 999_499, 999_500, mib - 1, mib, 1 << 30, 1 << 40, 1 << 50}
	for range 3000 {
		numbers = append(numbers, random.Int64N(1<<random.IntN(52)+1))
	}
	browser.Each(t, pageOf(t, phases(1), "units"), func(t *testing.T, p *browser.Page) {
		written := browser.Eval[[][4]string](p, `args[0].map((n) => [formats.time(n), formats.moment(n), formats.bytes(n), formats.share(n % 2001 / 2000)])`, numbers)
		for i, n := range numbers {
			d := time.Duration(n)
			require.Equal(t, [4]string{units.Duration(d), units.Moment(d), units.Bytes(uint64(n)), units.Percent(float64(n%2001) / 2000)}, written[i], n)
		}
	})
}
