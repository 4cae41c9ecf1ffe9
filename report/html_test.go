package report_test

// The page as a whole. The files page_*_test.go have its parts.

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/internal/native/browser"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
)

func pageOf(t *testing.T, s *script, title string, options ...report.Option) string {
	r, summary := s.replay(append(options, report.ForHTML())...)
	var page strings.Builder
	require.NoError(t, r.WriteHTML(&page, title, summary, 0))
	return page.String()
}

func pageOfJob(t *testing.T, paths []string) string { return pageOfRanks(t, paths, nil) }

func pageOfRanks(t *testing.T, paths []string, isChosen func(rank int) bool) string {
	r := report.New(report.ForHTML())
	summary, err := r.Replay(recording.ReplayOptions{Ranks: isChosen}, paths...)
	require.NoError(t, err)
	var page strings.Builder
	require.NoError(t, r.WriteHTML(&page, "job", summary, 0))
	return page.String()
}

// hasWork is true of the last canvas in args[0] if some of it has one of the cool hues of work.
const hasWork = `((canvas) => {
	const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
	return pixels.some((red, i) => i % 4 === 0 && Math.max(pixels[i + 1], pixels[i + 2]) > red + 50);
})(all(args[0] + " canvas").pop())`

func TestTextFromATraceStaysTextOnThePage(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	const name = `</script><!--<script><img src=x onerror="document.title='run'">&amp;`
	browser.Each(t, pageOf(t, everything(name), name), func(t *testing.T, p *browser.Page) {
		assert.Subset(t, p.Texts("h2"), []string{
			"Findings", "Timeline", "Flame graph", "Memory", "Spans", "Threads", "Imbalance", "Blame",
			"Task graphs", "On the critical paths", "Allocations", "Transfers", "Copies between spaces",
		})
		at := name + " at app.c:7"
		assert.Contains(t, p.Texts(".finding b"), at)
		for _, part := range []string{"#flame-graph", "#memory"} {
			p.Expect(hasWork, true, part)
		}
		p.Click("#search input")
		p.Type("<img")
		p.Move(p.Box("#flame-graph canvas").At(0.1, 25))
		p.ExpectMatch("#tip", `^\Q`+at+`\E\n`)
		p.Expect(`[document.title, all("img").length, all("script").length]`, []any{name + " - weft", 0, 3})

		address := url.Values{}
		for _, key := range []string{"q", "at", "from", "to", "span", "why", "tree", "frame", "zoom", "path", "sort.spans", "rows.spans"} {
			address.Set(key, name)
		}
		p.Open("#" + address.Encode())
		p.Expect(`all("#search input")[0].value`, name)
		assert.Contains(t, p.Texts(".finding mark"), name)
		p.Expect(`[document.title, all("img").length, all("script").length]`, []any{name + " - weft", 0, 3})
	})
}

func TestThePageOfALargeTraceIsSmall(t *testing.T) {
	browser.Require(t)
	t.Parallel()
	s, random := goroutines(), rand.New(rand.NewPCG(1, 2))
	names := make([]string, 6000)
	for i := range names {
		names[i] = fmt.Sprint(i, strings.Repeat("<", 400)) // JSON takes six bytes for each
	}
	for i := range time.Duration(100_000) {
		at := i * 1234567
		s.span(region, names[random.IntN(len(names))], uint64(i%300), at, at+time.Duration(random.Int64N(int64(100*ms))))
	}
	page := pageOf(t, s, "large")
	assert.Less(t, len(page), 10_000_000)
	assert.NotContains(t, page, "truncated to fit")
	browser.Each(t, page, func(_ *testing.T, p *browser.Page) {
		p.ExpectMatch("#spans > p", `^\d+ more rows are left out`)
		p.Click("#spans .more")
		p.Expect(`all("#spans tbody tr").length > 200`, true)
		p.Press("/")
		p.Type("<*nothing")
		p.ExpectTexts("#search output", "no matches")
	})
}

func TestNamesAreCutOnlyIfThePageCouldNotHoldThem(t *testing.T) {
	native.Slow(t)
	t.Parallel()
	pageWith := func(count, length int) string {
		s := goroutines()
		for i := range time.Duration(count) {
			half := strings.Repeat("é", length/4)
			s.span(region, fmt.Sprint(half, int(i), half), 1, i*ms, i*ms+ms)
		}
		return pageOf(t, s, "long")
	}
	whole := pageWith(2, 200_000)
	assert.Equal(t, 0, strings.Count(whole, "truncated to fit"))
	for count, length := range map[int]int{2: 6_000_000, 300: 40_000} {
		page := pageWith(count, length)
		assert.Less(t, len(page), 10_000_000)
		assert.GreaterOrEqual(t, strings.Count(page, "[truncated to fit the page, #"), count)
	}
}

func TestAPageNeedsItsOption(t *testing.T) {
	assert.ErrorContains(t, report.New().WriteHTML(new(bytes.Buffer), "", recording.Summary{}, 0), "ForHTML")
}
