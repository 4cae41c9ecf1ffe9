package export_test

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/weft/weft/export"
	"github.com/weft/weft/internal/native/otlp"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/subscriber/span"
	"github.com/weft/weft/xpti"
)

func otlpOf(t *testing.T, selection subscriber.Selection, fill func(*export.Export) recording.Summary) otlp.Spans {
	var protobuf, lines bytes.Buffer
	for _, e := range []*export.Export{export.NewOTLP(&protobuf, selection), export.NewOTLPJSON(&lines, selection)} {
		_, err := e.Finish(fill(e))
		require.NoError(t, err)
	}
	for line := range bytes.Lines(lines.Bytes()) {
		require.True(t, json.Valid(line) && utf8.Valid(line))
		require.Less(t, len(line), 1<<20, "the Collector's limit")
	}
	return otlp.Read(t, protobuf.Bytes(), lines.Bytes())
}

func otlpOfFiles(t *testing.T, read reading, selection subscriber.Selection, paths ...string) otlp.Spans {
	return otlpOf(t, selection, func(e *export.Export) recording.Summary { return read(t, e, paths) })
}

func scriptedOTLP(t *testing.T, selection subscriber.Selection, play func(*script)) otlp.Spans {
	return otlpOf(t, selection, func(e *export.Export) recording.Summary {
		s := newScript()
		subscription := s.framework.Subscribe(e, subscriber.Options{})
		play(s)
		require.NoError(t, subscription.Err())
		return recording.Summary{}
	})
}

func TestOTLPHasEverySpanOfAnyTraceAtItsTime(t *testing.T) {
	for _, path := range append(traces(t), "../test/e2e/testdata/released/v1.0.0/crash.weft", "../test/e2e/testdata/released/v1.0.0/xpti.weft") {
		var seen [][2]time.Duration
		summary := replay(t, span.OnEnd(everything, func(s *span.Span) { seen = append(seen, [2]time.Duration{s.Begin, s.End}) }), []string{path})

		spans := otlpOfFiles(t, inParallel, everything, path)
		var got [][2]time.Duration
		for _, s := range spans {
			if of, _ := s.Attributes().Get("weft.type"); strings.HasSuffix(of.Str(), "_begin") {
				got = append(got, [2]time.Duration{s.StartTimestamp().AsTime().Sub(summary.Start), s.EndTimestamp().AsTime().Sub(summary.Start)})
			}
		}
		byTime := func(a, b [2]time.Duration) int { return slices.Compare(a[:], b[:]) }
		slices.SortFunc(seen, byTime)
		slices.SortFunc(got, byTime)
		require.NotEmpty(t, seen, path)
		assert.Equal(t, seen, got, path)
		assert.Empty(t, spans.Orphans().Parents(), path)
	}
}

func TestOTLPHasAttributesEventsAndFailures(t *testing.T) {
	spans := scriptedOTLP(t, everything, func(s *script) {
		everySortOfEvent(s)
		key, thread := metadata.NewKey, threadOf(&stream.Process{PID: 8, Name: awkward, Ranked: true, Rank: 3, Origin: time.Unix(100, 0)}, 1)
		s.begin(s.point(awkward, awkward, stream.Origin{Type: stream.Task}), thread, 1, key(awkward).String(awkward), key("nan").Float(math.NaN()),
			key("data").Bytes([]byte{255}), key("list[]").String("[1]")).end(2, stream.KeyError.String(awkward))
		s.begin(s.region("fine"), thread, 3, stream.KeyError.Bool(true)).end(4, stream.KeyError.Bool(false))
		s.begin(s.point("app", "alone", stream.Origin{Type: stream.Signal}), thread, 5)
	})
	require.Len(t, spans, 6)

	outer := spans.One(t, "outer")
	assert.Equal(t, map[string]any{
		"less": int64(math.MinInt64), "most": "18446744073709551615", "half": 0.5, "yes": true, "text": "second",
		"weft.type": "region_begin", "weft.kind": "unknown", "weft.thread": int64(1),
	}, outer.Attributes().AsRaw())
	assert.Equal(t, 8, outer.Attributes().Len(), "no key is repeated")
	assert.Equal(t, map[string]any{"service.name": "app", "process.executable.name": "app", "process.pid": int64(7), "host.name": "a"}, outer.Resource.Attributes().AsRaw())
	require.Equal(t, 2, outer.Events().Len())
	assert.Equal(t, "mark", outer.Events().At(0).Name())
	assert.EqualValues(t, 20, outer.Events().At(0).Timestamp())

	odd := spans.One(t, awkwardAsText)
	assert.Equal(t, ptrace.StatusCodeError, odd.Status().Code())
	assert.Equal(t, []string{awkwardAsText, awkwardAsText}, []string{odd.Status().Message(), odd.Scope.Scope().Name()})
	assert.Subset(t, odd.Attributes().AsRaw(), map[string]any{awkwardAsText: awkwardAsText, "data": []byte{255}, "list[]": "[1]"})
	assert.Subset(t, odd.Resource.Attributes().AsRaw(), map[string]any{"service.name": awkwardAsText, "weft.rank": int64(3)})
	assert.Equal(t, ptrace.StatusCodeUnset, spans.One(t, "fine").Status().Code())

	alone := spans.One(t, "alone")
	assert.EqualValues(t, 100*time.Second+5, alone.StartTimestamp())
	assert.Equal(t, alone.StartTimestamp(), alone.EndTimestamp())
}

func TestOTLPTakesTheParentThatWasGivenOrElseTheSpanAround(t *testing.T) {
	play := func(s *script) {
		p := appProcess()
		first, second := threadOf(p, 1), threadOf(p, 2)
		root := s.begin(s.region("root"), first, 1)
		hidden := s.begin(s.region("hidden"), first, 2)
		s.begin(s.region("nested"), first, 3).end(4)
		s.beginIn(root.id, s.region("sibling"), first, 5).end(6)
		hidden.end(7)
		root.end(8)
		s.beginIn(hidden.id, s.region("late"), second, 9).end(10)
		s.beginIn(999, s.region("lost"), second, 11).end(12)
		s.begin(s.region("next"), first, 13).end(14)
	}
	spans := scriptedOTLP(t, everything, play)
	assert.Equal(t, map[string]string{"root": "", "hidden": "root", "nested": "hidden", "sibling": "root", "late": "hidden", "lost": "?", "next": ""}, spans.Parents())
	assert.NotEqual(t, spans.One(t, "root").TraceID(), spans.One(t, "next").TraceID())

	some := scriptedOTLP(t, subscriber.Selection{Names: []string{"root", "nested", "late"}}, play)
	assert.Equal(t, map[string]string{"root": "", "nested": "root", "late": "root"}, some.Parents())
}

func idsOf(spans otlp.Spans) (ids []string) {
	for _, s := range spans {
		ids = append(ids, s.TraceID().String()+" "+s.SpanID().String()+" "+s.Name())
	}
	slices.Sort(ids)
	return ids
}

func TestOTLPsIDsDependOnlyOnTheirOwnFile(t *testing.T) {
	paths := []string{goTrace(t), traceOn(t, "a", "1", 3), traceOn(t, "a", "1", 1500), "../adapter/ompt/testdata/graph.weft"}
	var apart otlp.Spans
	for _, path := range paths {
		apart = append(apart, otlpOfFiles(t, inParallel, everything, path)...)
	}
	all := idsOf(apart)
	assert.Equal(t, all, idsOf(otlpOfFiles(t, inParallel, everything, paths...)))
	assert.Equal(t, all, idsOf(otlpOfFiles(t, subscribed, everything, paths...)))

	steps := otlpOfFiles(t, inParallel, everything, paths[2]).Named("step")
	from := steps[len(steps)-10].StartTimestamp().AsTime().Sub(replay(t, subscriber.Func(func(stream.Notification) {}), paths[2:3]).Start)
	narrowed := idsOf(otlpOfFiles(t, inParallel, subscriber.Selection{From: from, Names: []string{"step"}}, paths[2]))
	assert.GreaterOrEqual(t, len(narrowed), 10)
	assert.Subset(t, idsOf(steps), narrowed)
}

func TestOTLPOfARunningProgramHasItsWallTime(t *testing.T) {
	var out bytes.Buffer
	f, e := xpti.New(), export.NewOTLP(&out, everything)
	f.Subscribe(e, subscriber.Options{})
	f.NewStream("app", "1").Tracepoint(stream.Region, "live").Begin().End()
	_, err := e.Finish(recording.Summary{})
	require.NoError(t, err)
	traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(out.Bytes())
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now(), traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).EndTimestamp().AsTime(), time.Minute)
}

type countingWriter struct{ bytes int }

func (w *countingWriter) Write(data []byte) (int, error) {
	w.bytes += len(data)
	return len(data), nil
}

func TestOTLPHoldsBackLittleOfATreeThatNeverEnds(t *testing.T) {
	const steps, size = 1000, 64 << 10
	var out countingWriter
	s, e := newScript(), export.NewOTLP(&out, everything)
	s.framework.Subscribe(e, subscriber.Options{})
	goroutine := stream.Track{Process: appProcess(), ID: 1, Kind: stream.GoroutineTrack}
	s.begin(s.region("root"), goroutine, 0)
	for now := range time.Duration(steps) {
		s.begin(s.region("step"), goroutine, now, metadata.NewKey("text").String(strings.Repeat("x", size))).end(now)
	}
	assert.Greater(t, out.bytes, (steps-10)*size)
}
