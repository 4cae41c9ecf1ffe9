package subscriber_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/weft/weft/internal/seeded"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

var ignore = subscriber.Func(func(stream.Notification) {})

func TestNamesMatchAsARegularExpressionWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, name := rapid.StringMatching(`[a/[*]{0,5}`).Draw(t, "pattern"), rapid.StringMatching(`[a/[]{0,4}`).Draw(t, "name")
		f := xpti.New()
		f.Subscribe(ignore, subscriber.Options{Names: []string{pattern}})
		want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(name)
		require.Equal(t, want, f.NewStream("s", "1").Tracepoint(stream.Signal, name, xpti.At(payload.Payload{})).Enabled())
	})
}

func TestCallbacksMayCallTheFramework(t *testing.T) {
	f := xpti.New()
	var heard []string
	var subscription *subscriber.Subscription
	subscription = f.Subscribe(subscriber.Func(func(stream.Notification) {
		subscription.Detach()
		f.Subscribe(subscriber.Func(func(n stream.Notification) { heard = append(heard, n.Name()) }), subscriber.Options{})
		event := stream.Must(f.MakeEvent(xpti.Here("from inside"), stream.KindAsync, stream.Active))
		f.NewStream("inner", "1").Notify(stream.Signal, event, 0)
		event.Release()
	}), subscriber.Options{})
	outer := f.NewStream("outer", "1").Tracepoint(stream.Signal, "outer")
	outer.Notify()
	outer.Notify()
	require.NoError(t, subscription.Err())
	assert.Equal(t, []string{"from inside", "outer"}, heard)
}

type watcher struct {
	subscriber.Func
	onInit func(*stream.Stream)
}

func (w watcher) StreamInit(s *stream.Stream) { w.onInit(s) }
func (watcher) StreamFinish(*stream.Stream)   {}

func TestAWatcherMayCallTheFrameworkOrPanic(t *testing.T) {
	f := xpti.New()
	first := f.NewStream("first", "1")
	var names []string
	calling := f.Subscribe(watcher{ignore, func(s *stream.Stream) {
		names = append(names, s.Name())
		f.NewStream("second", "1")
	}}, subscriber.Options{})
	assert.Equal(t, []string{"first", "second"}, names)
	calling.Detach()

	panicking := f.Subscribe(watcher{ignore, func(*stream.Stream) { panic("expected by the test") }}, subscriber.Options{})
	require.ErrorContains(t, panicking.Err(), "panicked and was detached: expected by the test")
	assert.False(t, first.Enabled())
}

type closing struct {
	subscriber.Func
	close func() error
}

func (c closing) Close() error { return c.close() }

func TestSubscribersAreChosenByName(t *testing.T) {
	var log []string
	name := fmt.Sprint("named", xpti.NewID())
	factory := func(argument string) (subscriber.Subscriber, subscriber.Options, error) {
		return closing{
			func(stream.Notification) { log = append(log, "heard "+argument) },
			func() error { log = append(log, "closed "+argument); return errors.New("full") },
		}, subscriber.Options{}, nil
	}
	require.NoError(t, subscriber.Register(name, factory))
	require.ErrorContains(t, subscriber.Register(name, factory), "already registered")
	require.ErrorContains(t, subscriber.Register("a,b", factory), "use no commas")

	f := xpti.New()
	tick := f.NewStream("s", "1").Tracepoint(stream.Signal, "tick")
	t.Setenv("WEFT_SUBSCRIBERS", fmt.Sprintf(" %s = x=1 , %[1]s,\r\n", name))
	stop, err := f.SubscribeEnv()
	require.NoError(t, err)
	tick.Notify()
	require.ErrorContains(t, stop(), "full")
	assert.Equal(t, []string{"heard x=1", "heard ", "closed x=1", "closed "}, log)

	_, err = subscriber.AttachNamed(f.Streams(), name+",misspelt")
	require.ErrorContains(t, err, `no subscriber is called "misspelt"`)
	assert.False(t, tick.Enabled())
}
