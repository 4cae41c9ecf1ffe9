package xpti_test

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func listen(f *xpti.Framework, options subscriber.Options) *[]stream.Notification {
	var heard []stream.Notification
	f.Subscribe(subscriber.Func(func(n stream.Notification) { heard = append(heard, n.Clone()) }), options)
	return &heard
}

func TestScopesNestThroughTheContext(t *testing.T) {
	f := xpti.New()
	heard := listen(f, subscriber.Options{})
	s := f.NewStream("s", "1")
	region, mark := s.Tracepoint(stream.Region, "region"), s.Tracepoint(stream.Signal, "mark")
	assert.Zero(t, xpti.CurrentScope(t.Context()))

	ctx, outer := region.Start(t.Context())
	innerCtx, inner := region.Start(ctx)
	assert.Equal(t, []xpti.Scope{outer, inner}, []xpti.Scope{xpti.CurrentScope(ctx), xpti.CurrentScope(innerCtx)})
	mark.NotifyContext(innerCtx)
	mark.NotifyContext(xpti.WithScope(innerCtx, xpti.Scope{}))
	inner.End()
	region.BeginContext(ctx).End()
	outer.End()

	var parents []uint64
	for _, n := range *heard {
		parents = append(parents, n.Parent())
	}
	assert.Equal(t, []uint64{0, outer.ID(), inner.ID(), 0, 0, outer.ID(), 0, 0}, parents)
}

func TestAnUnheardScopeIsTransparent(t *testing.T) {
	f := xpti.New()
	heard := listen(f, subscriber.Options{Names: []string{"heard"}})
	s := f.NewStream("s", "1")
	ctx, outer := s.Tracepoint(stream.Region, "heard").Start(t.Context())
	ctx, middle := s.Tracepoint(stream.Region, "unheard").Start(ctx)
	s.Tracepoint(stream.Signal, "heard").NotifyContext(ctx)

	late := listen(f, subscriber.Options{})
	middle.End()
	assert.Equal(t, outer.ID(), (*heard)[1].Parent())
	assert.Empty(t, *late)
}

func TestTheStashReachesOnlyWhatIsWithinIt(t *testing.T) {
	f, queue := xpti.New(), metadata.NewKey("queue")
	heard := listen(f, subscriber.Options{})
	mark := f.NewStream("s", "1").Tracepoint(stream.Signal, "mark")
	stashed := xpti.Stash(t.Context(), queue.Int(1))
	for _, ctx := range []context.Context{stashed, xpti.Stash(stashed, queue.Int(2)), xpti.Stash(stashed, metadata.Attr{}), t.Context()} {
		mark.NotifyContext(ctx)
	}
	var got []metadata.Set
	for _, n := range *heard {
		got = append(got, n.Attrs())
	}
	assert.Equal(t, []metadata.Set{{queue.Int(1)}, {queue.Int(2)}, nil, nil}, got)
}

func TestAContextStashesOneAttributeForEachKey(t *testing.T) {
	f, queue, user := xpti.New(), metadata.NewKey("queue"), metadata.NewKey("user")
	heard := listen(f, subscriber.Options{})
	mark := f.NewStream("s", "1").Tracepoint(stream.Signal, "mark")
	both := xpti.Stash(xpti.Stash(t.Context(), queue.Int(1)), user.String("a"))
	replaced := xpti.Stash(both, queue.Int(2))
	mark.NotifyContext(replaced)
	mark.NotifyContext(both)
	assert.Equal(t, metadata.Set{user.String("a"), queue.Int(2)}, (*heard)[0].Attrs())
	assert.Equal(t, metadata.Set{queue.Int(1), user.String("a")}, (*heard)[1].Attrs())
	last, _ := xpti.Stashed(replaced)
	assert.Equal(t, queue.Int(2), last)
	assert.Empty(t, xpti.AllStashed(xpti.Stash(both, metadata.Attr{})))
}

func TestASpanMayEndOnAnotherGoroutine(t *testing.T) {
	f := xpti.New()
	heard := listen(f, subscriber.Options{Timed: true})
	scope := f.NewStream("s", "1").Tracepoint(stream.Task, "task").Begin()
	var other sync.WaitGroup
	other.Go(func() { scope.End() })
	other.Wait()
	begin, end := (*heard)[0], (*heard)[1]
	assert.True(t, begin.ID() == end.ID() && begin.Track() != end.Track() && begin.Time() <= end.Time())
}

func TestDefaults(t *testing.T) {
	f := xpti.New()
	heard := listen(f, subscriber.Options{})
	f.Tracepoint("").Begin()
	require.Error(t, f.SetDefaults(xpti.Defaults{Stream: "s", Type: stream.Task}))
	require.NoError(t, f.SetDefaults(xpti.Defaults{Stream: "s", Type: stream.Wait, Kind: stream.KindLock}))
	f.Tracepoint("named").Begin()
	var got [][]any
	for _, n := range *heard {
		got = append(got, []any{n.Stream().Name(), n.Type(), n.Kind(), n.Activity(), n.Name()})
	}
	assert.Equal(t, [][]any{
		{"xpti.framework", stream.FunctionBegin, stream.KindAlgorithm, stream.Active, "xpti_test.TestDefaults"},
		{"s", stream.WaitBegin, stream.KindLock, stream.Sleep, "named"},
	}, got)
	assert.Equal(t, "xpti.framework", xpti.New().Defaults().Stream, "frameworks are independent")
}
