package report_test

// The page's pictures of a job.

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/native/browser"
	"github.com/weft/weft/internal/source/mpitest"
)

// relay has each rank send the next 1 KiB for each of its number and one, and then all meet. One rank works 50 ms and not 20.
func relay(t *testing.T, ranks, slow int) []string {
	return simulate(t, mpitest.Job{Ranks: ranks}, func(r rank) {
		request := r.At(10).Isend((r.Number+1)%ranks, 0, uint64(r.Number%32+1)<<10)
		r.At(11).Recv((r.Number+ranks-1)%ranks, 0)
		r.At(12).Wait(request)
		workFor(r, slow)
		r.At(20).Barrier()
		r.Work(time.Second)
	})
}

func expectTimelineOpen(p *browser.Page, follow func()) {
	follow()
	p.Expect(`state.get("at")`, "timeline")
	p.Back()
	p.Expect(`state.get("at")`, "")
}

func TestThePageShowsEachRanksTimeAndTheTraffic(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	browser.Each(t, pageOfJob(t, relay(t, 4, 2)), func(_ *testing.T, p *browser.Page) {
		p.ExpectTexts("h1 .badge")
		const barPitch, cellPitch = 22, 64
		p.ClickAt(p.Box("#time-by-rank canvas").At(0.5, 2.5*barPitch))
		p.ExpectMatch("#time-by-rank .detail p", `^rank 2 on .*\noutside MPI 1.05 s \(100%\)\nIt made others wait 90.0 ms.$`)
		p.Press("ArrowUp")
		p.ExpectMatch("#time-by-rank .detail p", `^rank 1 on .*\noutside MPI 1.02 s \(97%\), waiting 30.0 ms \(3%\)$`)
		expectTimelineOpen(p, pressOn(p, "#time-by-rank .picture", "Enter"))

		corner := p.Box("#traffic canvas").At(0, 0).Plus(48+cellPitch/2, 17+cellPitch/2)
		p.Move(corner.Plus(2*cellPitch, cellPitch))
		p.ExpectTexts("#tip", "rank 1 to rank 2\n2.0 KiB in 1 message")
		p.Move(corner.Plus(cellPitch, 2*cellPitch))
		p.ExpectTexts("#tip")
		expectTimelineOpen(p, func() { p.DoubleClickAt(corner.Plus(cellPitch, 0)) })
		pressOn(p, "#traffic .picture", "Escape", "ArrowDown")()
		p.ExpectTexts("#traffic .detail b", "rank 3 to rank 0")
		p.Press("ArrowUp", "ArrowLeft")
		p.ExpectTexts("#traffic .detail b", "rank 1 to rank 2")

		p.Press("/")
		p.Type("rank 3")
		p.ExpectTexts("#time-by-rank .found, #traffic .found, #each-rank-s-time .found", "1 match", "2 matches", "1 match")
	})
}

func TestThousandsOfRanksAreGroupedAndTheSlowOneStillShows(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	page := pageOfJob(t, relay(t, 2048, 11))
	assert.Less(t, len(page), 10_000_000)
	browser.Each(t, page, func(_ *testing.T, p *browser.Page) {
		p.Click("nav a|Time by rank")
		p.ExpectMatch("#time-by-rank > p", "^Of every 8 ranks, the one with the most time outside MPI is drawn")
		pressOn(p, "#time-by-rank .picture", "ArrowDown", "ArrowDown")()
		p.ExpectMatch("#time-by-rank .detail b", "^rank 11 on")

		const cellPitch = 4
		p.ClickAt(p.Box("#traffic canvas").At(0, 0).Plus(48+cellPitch/2, 17+cellPitch/2))
		p.ExpectMatch("#traffic .detail p", `^ranks 0-15 to ranks 0-15.*\n120 KiB in 15 messages\nThe most went from rank 14 to rank 15.$`)
		p.Press("ArrowRight")
		p.ExpectMatch("#traffic .detail p", `^ranks 0-15 to ranks 16-31.*\n16 KiB in 1 message\n`)
	})
}

func TestAPageOfSomeRanksSaysSo(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	page := pageOfRanks(t, relay(t, 6, 2), func(rank int) bool { return rank != 0 && rank != 4 })
	browser.Each(t, page, func(t *testing.T, p *browser.Page) {
		p.ExpectTexts("h1 .badge", "only ranks 1-3, 5")
		assert.Contains(t, p.Texts(".note"), "note: narrowed to ranks 1-3, 5; the traces of other ranks were not read")
	})
}

func TestThePageOfAJobThatHung(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	browser.Each(t, pageOfJob(t, ringOf(t, 2, `</script><img src=x onerror="document.title='run'">`, true)), func(t *testing.T, p *browser.Page) {
		p.Expect(`[document.title, all("img").length]`, []any{"job - weft", 0})
		assert.Subset(t, p.Texts("h2"), []string{
			"Where each rank was when the job ended", "MPI calls", "Waits for other ranks", "Root causes of waits",
			"Critical path across ranks", "Each rank's time", "Messages between ranks",
		})
	})
}
