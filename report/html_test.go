package report_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
)

func pageOf(t *testing.T, s *script, title string) string {
	r, summary := s.replay(report.ForHTML())
	var page strings.Builder
	require.NoError(t, r.WriteHTML(&page, title, summary, 0))
	return page.String()
}

// visit is what testdata/visit.js saw as it used the page.
type visit struct {
	Errors, Sections, Findings, Notes, Ranges, Sorted, Tips []string
	Title                                                   string
	Foreign, Requests                                       int
	Painted                                                 map[string]bool
}

func browse(t *testing.T, page string) (seen visit) {
	native.Require(t, "chromium")
	driver, err := os.ReadFile("testdata/visit.js")
	require.NoError(t, err)
	dir := t.TempDir()
	path := filepath.Join(dir, "page.html")
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(page, "<body>", "<body><script>"+string(driver)+"</script>", 1)), 0o600))

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	browser := exec.CommandContext(ctx, "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
		"--disable-background-networking", "--disable-component-update", "--user-data-dir="+filepath.Join(dir, "profile"),
		"--window-size=1280,2000", "--dump-dom", "file://"+path)
	if os.Geteuid() == 0 { // it will not start otherwise
		browser.Args = append(browser.Args, "--no-sandbox")
	}
	var log bytes.Buffer
	browser.Stderr = &log
	dom, err := browser.Output()
	require.NoError(t, err, log.String())
	found := regexp.MustCompile(`<output>(.*)</output>`).FindSubmatch(dom)
	require.NotNil(t, found, "the page did not finish")
	require.NoError(t, json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), &seen))
	assert.Empty(t, seen.Errors)
	assert.Zero(t, seen.Requests)
	return seen
}

func TestThePageInABrowser(t *testing.T) {
	t.Parallel()
	const name = `</script><!--<img src=x onerror="document.title='run'">&amp;`
	seen := browse(t, pageOf(t, everything(name), name))
	assert.Equal(t, name+" - weft", seen.Title)
	assert.Zero(t, seen.Foreign)
	assert.Equal(t, []string{
		"Findings", "Timeline", "Flame graph", "Memory", "Spans", "Threads", "Imbalance", "Blame",
		"Task graphs", "On the critical paths", "Allocations", "Transfers", "Copies between spaces",
	}, seen.Sections)
	at := name + " at app.c:7"
	assert.Equal(t, []string{"imbalance" + at, "repeated_copy" + at, "serial" + at, "leak" + at}, seen.Findings)
	assert.Equal(t, map[string]bool{"timeline": true, "flame-graph": true, "memory": true}, seen.Painted)
	assert.Equal(t, []string{"--from 0.000000s --to 0.500000s", "--from 0.125000s --to 0.375000s", "--from 0.150000s --to 0.400000s"}, seen.Ranges)
	assert.Equal(t, []string{"600 ms", "0 ns"}, seen.Sorted)
	assert.Equal(t, []string{
		at + "\nompt/parallel\n300 ms from 0.200000s",
		at + "\nompt/parallel\n600 ms (75%), self 0 ns, count 1",
		at + "\nompt/parallel\n600 ms (75%), self 0 ns, count 1",
	}, seen.Tips)
}

func TestThePageOfALargeTraceIsSmall(t *testing.T) {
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
	seen := browse(t, page)
	assert.True(t, seen.Painted["timeline"])
	assert.Regexp(t, `^Spans within .* are drawn as one.*Only the first 256 tracks are drawn.$`, strings.Join(seen.Notes, ""))
}

func TestAPageNeedsItsOption(t *testing.T) {
	assert.ErrorContains(t, report.New().WriteHTML(new(bytes.Buffer), "", recording.Summary{}, 0), "ForHTML")
}
