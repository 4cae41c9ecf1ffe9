package report_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/report"
	"github.com/weft/weft/stream"
)

var keyTenant, keyStatus, keyRows = metadata.NewKey("tenant"), metadata.NewKey("status"), metadata.NewKey("rows")

// endWith gives the end that was written last attributes of its own.
func (s *script) endWith(attrs ...metadata.Attr) { s.events[len(s.events)-1].Attrs = attrs }

func (s *script) resultWith(options ...report.Option) *report.Result {
	r, summary := s.replay(options...)
	return r.Result(summary)
}

// entries lists the spans of a result: the name, the values, the count, the errors and the total.
func entries(r *report.Result) (all []string) {
	for _, s := range r.Spans {
		by, _ := json.Marshal(s.By)
		all = append(all, fmt.Sprintf("%s %s %d %d %v", s.Name, by, s.Count, s.Errors, s.Total))
	}
	return all
}

// tenants has requests with a tenant at the begin and a status at the end. Each has a query on another goroutine, for half of its time.
func tenants() *script {
	s, at := goroutines(), time.Duration(0)
	request := func(length time.Duration, begin metadata.Set, end ...metadata.Attr) {
		id := s.newID()
		finish := s.open(region, "request", 1, at, id, 0, begin...)
		s.open(function, "query", 2, at, s.newID(), id)(at + length/2)
		at += length
		finish(at)
		s.endWith(end...)
	}
	request(100*ms, metadata.Set{keyTenant.String("acme")}, keyStatus.Int(200))
	request(40*ms, metadata.Set{keyTenant.String("acme")}, keyStatus.Int(500), stream.KeyError.String("timeout"))
	request(20*ms, metadata.Set{keyTenant.String("acme")}, keyStatus.Uint(200), keyTenant.String("<b>\x1b"))
	request(2*ms, nil, keyStatus.Int(200))
	return s
}

func TestRowsAreSplitByAttributes(t *testing.T) {
	r := tenants().resultWith(report.By("tenant"))
	assert.Equal(t, []string{
		`request {"tenant":"acme"} 2 1 140ms`, `query null 4 0 81ms`, `request {"tenant":"\u003cb\u003e\u001b"} 1 0 20ms`, `request null 1 0 2ms`,
	}, entries(r))
	assert.Equal(t, tenants().result().TopDown, r.TopDown)
	text := textOf(t, r, 10)
	assert.Regexp(t, `ERRORS .*\n.* 2 .* 1  app\S* +request \[tenant=acme\]\n`, text)
	assert.Contains(t, text, `request [tenant=<b>\x1b]`)

	r = tenants().resultWith(report.By("status"))
	assert.Equal(t, []string{`request {"status":"200"} 3 0 122ms`, `query null 4 0 81ms`, `request {"status":"500"} 1 1 40ms`}, entries(r))
	assert.Equal(t, 100*ms, r.Spans[2].Slowest.At)

	r = tenants().resultWith(report.By("tenant"), report.By("status"), report.By("tenant"))
	assert.Len(t, r.Spans, 5)
	assert.Contains(t, textOf(t, r, 10, "flat"), "request [tenant=acme status=500]\n")
	assert.Contains(t, textOf(t, r, 10, "flat"), "request [status=200]\n")
}

func TestConditionsNarrowRowsAndTrees(t *testing.T) {
	for _, c := range []struct {
		where       []string
		entry, tree string
	}{
		{[]string{"status", "500"}, "request null 1 1 40ms", "[request 60ms request > query 20ms]"},
		{[]string{"error", "*"}, "request null 1 1 40ms", "[request 60ms request > query 20ms]"},
		{[]string{"tenant", "ac*", "status", "200"}, "request null 1 0 100ms", "[request 150ms request > query 50ms]"},
		{[]string{"status", "200", "status", "500"}, "request null 4 1 162ms", "[request 243ms request > query 81ms]"},
	} {
		var options []report.Option
		for i := 0; i < len(c.where); i += 2 {
			options = append(options, report.Where(c.where[i], c.where[i+1]))
		}
		r := tenants().resultWith(options...)
		assert.Equal(t, []string{c.entry}, entries(r), c.where)
		assert.Equal(t, c.tree, fmt.Sprint(paths(r.TopDown, "")), c.where)
		assert.Contains(t, textOf(t, r, 10), "narrowed to "+c.where[0]+"="+c.where[1])
	}
}

func TestAQueryThatFindsNothingSaysWhatThereIs(t *testing.T) {
	const noKey = `no span has the attribute "tennant"; some have error, status, tenant`
	r := tenants().resultWith(report.By("tennant"))
	assert.Equal(t, []string{noKey}, r.Notes)
	assert.Equal(t, tenants().result().Spans, r.Spans)
	assert.Equal(t, []string{noKey}, tenants().resultWith(report.Where("tennant", "acme")).Notes)

	r = tenants().resultWith(report.Where("status", "404"))
	assert.Equal(t, []string{"no span meets --where; some have status=200, status=500"}, r.Notes)
	assert.Empty(t, r.Spans)
	assert.Empty(t, r.TopDown)
}

func TestValuesPastTheLimitShareARow(t *testing.T) {
	s := goroutines()
	for i := range time.Duration(3000) {
		length := 10 * us
		if i == 900 {
			length = 500 * us
		}
		s.span(region, "request", 1, i*ms, i*ms+length, keyRows.Int(int64(i)))
	}
	r := s.resultWith(report.By("rows"))
	require.Len(t, r.Spans, 101)
	assert.Equal(t, []string{`request {"rows":"(other values)"} 2900 0 29ms`, `request {"rows":"900"} 1 0 500µs`}, entries(r)[:2])
	require.Len(t, r.Notes, 1)
	assert.Contains(t, r.Notes[0], "at most 100 values")
}

func TestTheGroupsOfProcessesAndOfAnyStreamMerge(t *testing.T) {
	s := newScript(stream.ThreadTrack)
	for pid := range 2 {
		s.process = &stream.Process{PID: pid + 1}
		s.span(kernel, "sweep", 1, 0, 30*ms, keyTenant.String("a"))
		s.span(kernel, "sweep", 1, 30*ms, 40*ms, keyTenant.Int(int64(pid)))
	}
	assert.Equal(t, []string{`sweep {"tenant":"a"} 2 0 60ms`, `sweep {"tenant":"0"} 1 0 10ms`, `sweep {"tenant":"1"} 1 0 10ms`},
		entries(s.resultWith(report.By("tenant"))))
	assert.Equal(t, []string{"sweep 60ms"}, paths(s.resultWith(report.Where("tenant", "a")).TopDown, ""))
}

func TestRecursionCountsOnceInAGroup(t *testing.T) {
	s := goroutines()
	for depth, tenant := range []string{"a", "b", "a"} {
		margin := time.Duration(depth) * 10 * ms
		s.span(function, "walk", 1, margin, 100*ms-margin, keyTenant.String(tenant))
	}
	assert.Equal(t, []string{`walk {"tenant":"a"} 2 0 100ms`, `walk {"tenant":"b"} 1 0 80ms`}, entries(s.resultWith(report.By("tenant"))))
}

func TestThePageShowsValuesAndErrors(t *testing.T) {
	r, summary := tenants().replay(report.ForHTML(), report.By("tenant"))
	var page strings.Builder
	require.NoError(t, r.WriteHTML(&page, "tenants", summary, 0))
	assert.Contains(t, page.String(), `"title":"Errors"`)
	assert.Contains(t, page.String(), "request [tenant=acme]")
	assert.NotContains(t, page.String(), "tenant=<b>")
}
