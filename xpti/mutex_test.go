package xpti_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

func TestAMutexSaysWhoHeldItAndWhoWaited(t *testing.T) {
	f := xpti.New()
	m := f.NewStream("s", "1").NewMutex("cache")
	heard := make(chan stream.Notification, 10)
	f.Subscribe(subscriber.Func(func(n stream.Notification) { heard <- n.Clone() }), subscriber.Options{})
	top := xpti.Here("").Line
	next := func() string {
		n := <-heard
		return fmt.Sprint(n.Type(), ", ", n.Kind(), ", ", n.Name(), ", line ", n.Payload().Payload().Line-top)
	}

	require.True(t, m.TryLock())
	require.False(t, m.TryLock())
	go func() {
		m.Lock()
		defer m.Unlock()
	}()
	assert.Equal(t, "lock_begin, lock, cache, line 6", next())
	assert.Equal(t, "wait_begin, lock, wait for cache, line 9", next())
	m.Unlock()
	assert.Equal(t, "lock_end, lock, cache, line 6", next())
	assert.Equal(t, "wait_end, lock, wait for cache, line 9", next())
	assert.Equal(t, "lock_begin, lock, cache, line 9", next())
	assert.Equal(t, "lock_end, lock, cache, line 9", next())
}

func TestMutexesWithOneNameHaveTheirOwnNumbers(t *testing.T) {
	f := xpti.New()
	s, heard := f.NewStream("s", "1"), listen(f, subscriber.Options{Types: []stream.Type{stream.LockBegin}})
	a, b := s.NewMutex("shard"), s.NewMutex("shard")
	var numbers []uint64
	for i, m := range []*xpti.Mutex{a, b, a} {
		m.Lock()
		numbers = append(numbers, (*heard)[i].Attrs().Get(metadata.NewKey("wait_id")).Unsigned())
		m.Unlock()
	}
	assert.NotEqual(t, numbers[0], numbers[1])
	assert.Equal(t, numbers[0], numbers[2])
}

func TestAMutexExcludesWhileListenersComeAndGo(t *testing.T) {
	f := xpti.New()
	m, count := f.NewStream("s", "1").NewMutex("count"), 0
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 2000 {
				m.Lock()
				count++
				m.Unlock()
			}
		})
	}
	for range 50 {
		f.Streams().Listen(stream.Listener{Handler: subscriber.Func(func(stream.Notification) {})})()
	}
	group.Wait()
	assert.Equal(t, 8000, count)
}

func TestAMutexAllocatesNothing(t *testing.T) {
	native.WithoutRace(t) // under which sync.Pool drops items at random
	_, heard := heardStream()
	for _, s := range []*xpti.Stream{xpti.New().NewStream("s", "1"), heard} {
		m := s.NewMutex("m")
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			m.Lock()
			defer m.Unlock()
		}))
	}
}

func BenchmarkMutex(b *testing.B) {
	_, heard := heardStream()
	lockers := []struct {
		name string
		sync.Locker
	}{{"sync", new(sync.Mutex)}, {"no subscriber", xpti.New().NewStream("s", "1").NewMutex("m")}, {"a subscriber", heard.NewMutex("m")}}
	for _, l := range lockers {
		b.Run(l.name, func(b *testing.B) {
			for b.Loop() {
				l.Lock()
				l.Unlock() //nolint:staticcheck // the pair is what is measured
			}
		})
	}
}
