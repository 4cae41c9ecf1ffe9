package xpti_test

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func TestAttributesStayTheSameWhileASubscriberYieldsAndNotifies(t *testing.T) {
	const goroutines, each = 4, 2000
	f, key := xpti.New(), metadata.NewKey("k")
	s := f.NewStream("s", "1")
	inner := s.Tracepoint(stream.Diagnostics, "inner")
	var right atomic.Int64
	f.Subscribe(subscriber.Func(func(n stream.Notification) {
		if n.Type() != stream.Signal {
			return
		}
		inner.Notify(key.String("inner"))
		if n.Parent()%8 == 0 {
			runtime.Gosched()
		}
		want := metadata.Set{stream.KeyInstance.Uint(n.Parent())}
		if n.Parent()%3 == 0 {
			want = append(want, key.Uint(n.ID()))
		}
		if slices.Equal(want, n.Attrs()) {
			right.Add(1)
		}
	}), subscriber.Options{})
	var group sync.WaitGroup
	for range goroutines {
		group.Go(func() {
			for range each {
				event := makeEvent(f)
				if event.Instance()%3 == 0 {
					event.Set(key.Uint(event.ID()))
				}
				s.Notify(stream.Signal, event, event.Instance())
				event.Release()
			}
		})
	}
	group.Wait()
	assert.Equal(t, int64(goroutines*each), right.Load())
}

func TestASubscriberThatPanicsOnAnEventIsDetached(t *testing.T) {
	f, calls := xpti.New(), 0
	s, event := f.NewStream("s", "1"), makeEvent(f)
	subscription := f.Subscribe(subscriber.Func(func(stream.Notification) {
		calls++
		if calls == 100 { // by when the quickest path is in use
			panic("on purpose")
		}
	}), subscriber.Options{})
	for range 200 {
		s.Notify(stream.Signal, event, 0)
	}
	assert.Equal(t, 100, calls)
	assert.ErrorContains(t, subscription.Err(), "on purpose")
}

func TestANotificationKeepsNoStringAlive(t *testing.T) {
	_, s := subscribedStream()
	mark, key := s.Tracepoint(stream.Signal, "mark"), metadata.NewKey("k")
	var last weak.Pointer[byte]
	for range 100 {
		text := make([]byte, 1024)
		last = weak.Make(&text[0])
		mark.Notify(key.String(unsafe.String(&text[0], len(text))))
	}
	runtime.GC()
	assert.Nil(t, last.Value())
}
