package xptitest_test

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
	"github.com/weft/weft/xptitest"
)

var rows, cached = metadata.NewKey("rows"), metadata.NewKey("cached")

// database is a small instrumented runtime.
type database struct {
	framework          *xpti.Framework
	stream             *xpti.Stream
	query, read, check *xpti.Tracepoint
}

func newDatabase(f *xpti.Framework) *database {
	s := f.NewStream("mydb", "1")
	return &database{f, s, s.Tracepoint(stream.Region, "query"), s.Tracepoint(stream.Transfer, "read"), s.Tracepoint(stream.Signal, "checkpoint")}
}

func (db *database) run(pages ...uint64) {
	defer db.query.Begin(rows.Int(int64(len(pages)))).End()
	for _, size := range pages {
		db.read.Begin(stream.KeyBytes.Uint(size)).End()
	}
}

var (
	queries = xptitest.On("mydb").Name("query")
	reads   = xptitest.On("mydb").Name("read")
)

func TestRulesOnAFunction(t *testing.T) {
	t.Parallel()
	db := newDatabase(xpti.New())
	db.run(1) // before the capture
	trace := xptitest.Capture(t, db.framework, func() {
		db.run(100, 200)
		db.check.Notify()
		db.run()
		db.check.Notify()
	})
	growing := func(events []stream.Notification) error {
		first, _ := events[0].Attrs().Get(stream.KeyBytes).Uint()
		second, _ := events[1].Attrs().Get(stream.KeyBytes).Uint()
		if second != 2*first {
			return fmt.Errorf("%d is not twice %d", second, first)
		}
		return nil
	}
	never := func(stream.Notification) error { return errors.New("my own reason") }
	checkpoint := xptitest.Mark("checkpoint")
	trace.Require(
		xptitest.Sequence(queries, xptitest.Times(2, reads), xptitest.Sync(checkpoint), queries.With(rows.Int(0)), checkpoint),
		xptitest.Sequence(queries, xptitest.Together(growing, reads, reads), xptitest.Suspend()),
		xptitest.Sequence(xptitest.Only(xptitest.Group("q", queries, reads))),
		xptitest.Set(xptitest.Times(2, queries), reads, reads.With(stream.KeyBytes.Int(100))).Ignore(checkpoint),
		xptitest.Exists(queries.Without(cached), reads.Within(stream.KeyBytes, xptitest.Range(150, 250)), reads.Lasting(0, xptitest.Forever).Type(stream.TransferEnd)),
		xptitest.Never(reads).Between(checkpoint, checkpoint),
		xptitest.Never(queries.Lasting(time.Hour, xptitest.Forever), queries.With(cached.Bool(true)), reads.Where(never)),
		xptitest.Count(reads, xptitest.AtMost(2)).Inside(xptitest.Region("query")),
		xptitest.Bytes(reads, xptitest.AtLeast(300)),
	)
	for want, rule := range map[string]xptitest.Rule{
		"FAIL    no reads (capture_test.go:":    xptitest.Never(reads).Named("no reads"),
		"read at capture_test.go:":              xptitest.Never(reads),
		"attrs.rows is 2, not 0":                xptitest.Sequence(queries.With(rows.Int(0)), xptitest.Suspend()),
		"the nearest event differs: my own":     xptitest.Exists(reads.Where(never)),
		"up to step 2 {stream: mydb, name: rea": xptitest.Sequence(xptitest.Together(growing, queries, reads), xptitest.Suspend()),
		"step 1 (first)":                        xptitest.Sequence(xptitest.Label("first", reads)),
		"forbids":                               xptitest.Sequence(queries, xptitest.Forbid(reads), queries).Relaxed(),
		"in the scope that opens at":            xptitest.Exists(reads).Inside(xptitest.Region("query")),
		"line is ":                              xptitest.Exists(reads.At("capture_test.go", 1)),
		"did you mean mydb?":                    xptitest.Never(xptitest.On("my_db")),
		"did you mean rows?":                    mustRead(t, "never: {stream: mydb, attrs: {row: 1}}"),
		"need a function":                       xptitest.Sequence(xptitest.Together(nil, reads)),
		"too many rows": xptitest.Exists(queries.With(rows.Int(2)).Where(func(n stream.Notification) error {
			if n.Attrs().Get(rows).String() == "2" {
				return errors.New("too many rows")
			}
			return nil
		})),
		"asserts nothing":      xptitest.Never(),
		"allows any number":    xptitest.Count(reads, xptitest.AtLeast(0)),
		"cannot occur 0 times": xptitest.Set(xptitest.Times(0, reads)),
		"only one step":        xptitest.Set(xptitest.Group("g", reads)),
		"has no order":         xptitest.Set(xptitest.Suspend(), reads),
		"can be relaxed":       xptitest.Never(reads).Relaxed(),
	} {
		require.ErrorContains(t, trace.Check(rule), want)
	}
	assert.Len(t, trace.Events(reads, nil), 2)
	assert.Len(t, trace.Events(xptitest.Matcher{}.Type(stream.TransferBegin, stream.TransferEnd), nil), 4)
}

func TestASpanIsJudgedWithBothItsEnds(t *testing.T) {
	t.Parallel()
	db := newDatabase(xpti.New())
	trace := xptitest.Capture(t, db.framework, func() {
		outer := db.query.Begin(rows.Int(5))
		db.run()
		outer.End(cached.Bool(true))
		db.read.Begin() // and never ended
	})
	trace.Assert(
		xptitest.Count(queries.With(rows.Int(5), cached.Bool(true)), xptitest.Exactly(1)),
		xptitest.Exists(queries.Type(stream.RegionEnd).With(rows.Int(5))),
		xptitest.Never(queries.Without(rows)),
	)
	for want, rule := range map[string]xptitest.Rule{
		"1 event matches":              xptitest.Never(queries).Inside(queries),
		"the program gave no such end": xptitest.Sequence(xptitest.Suspend(), reads.Type(stream.TransferBegin), reads.Type(stream.TransferEnd)),
	} {
		failure, ok := errors.AsType[*xptitest.Error](trace.Check(rule))
		require.True(t, ok, want)
		assert.Equal(t, xptitest.Fails, failure.Verdict())
		assert.Contains(t, failure.Error(), want)
	}
}

func TestASilentStreamIsThereUnlessItIsOff(t *testing.T) {
	t.Parallel()
	db := newDatabase(xpti.New())
	xptitest.Capture(t, db.framework, func() {}).Assert(xptitest.Never(queries))

	offForAWhile := xptitest.Capture(t, db.framework, func() {
		db.stream.SetEnabled(false)
		db.run()
		db.stream.SetEnabled(true)
	})
	require.ErrorContains(t, offForAWhile.Check(xptitest.Never(queries)), "UNKNOWN")

	db.stream.SetEnabled(false, stream.Region)
	require.ErrorContains(t, xptitest.Capture(t, db.framework, func() { db.run() }).Check(xptitest.Never(queries)), "switched off mydb")
}

func TestOrderPerGoroutine(t *testing.T) {
	t.Parallel()
	db := newDatabase(xpti.New())
	trace := xptitest.Capture(t, db.framework, func() {
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() { db.run(1, 2) })
		}
		group.Wait()
	})
	one, two := reads.With(stream.KeyBytes.Int(1)), reads.With(stream.KeyBytes.Int(2))
	trace.Assert(xptitest.Sequence(queries, one, two).PerThread(), xptitest.Sequence(one, two).Inside(queries).PerThread())
	require.ErrorContains(t, trace.Check(xptitest.Sequence(queries, one, two)), "FAIL")
	require.ErrorContains(t, trace.Check(xptitest.Sequence(queries, two, one).PerThread()), "and 5 more")
}

func TestCapturesOfTheDefaultTakeTurns(t *testing.T) {
	db := newDatabase(xpti.Default())
	for n := range uint64(6) {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			xptitest.Capture(t, xpti.Default(), func() {
				for range n {
					db.run()
					time.Sleep(time.Millisecond)
				}
			}).Assert(xptitest.Count(queries, xptitest.Exactly(n)))
		})
	}
}

// spy notes what is done to a test.
type spy struct {
	testing.TB
	said  strings.Builder
	ended bool
}

func (s *spy) Errorf(format string, args ...any) { fmt.Fprintf(&s.said, format, args...) }
func (s *spy) Output() io.Writer                 { return &s.said }
func (s *spy) FailNow() {
	s.ended = true
	runtime.Goexit()
}

func TestWhatATestIsTold(t *testing.T) {
	t.Parallel()
	db, s := newDatabase(xpti.New()), &spy{TB: t}
	trace := xptitest.Capture(s, db.framework, func() { db.run(7) })
	trace.Log()
	assert.Equal(t, 4, strings.Count(s.said.String(), " mydb "))
	assert.True(t, trace.Assert(xptitest.Exists(reads)))
	assert.False(t, trace.Assert(xptitest.Exists(reads), xptitest.Never(reads).Named("the broken one")))
	assert.Contains(t, s.said.String(), "the broken one")
	assert.False(t, s.ended)

	var group sync.WaitGroup
	group.Go(func() { trace.Require(xptitest.Never(reads)) })
	group.Wait()
	assert.True(t, s.ended)
}
