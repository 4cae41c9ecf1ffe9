//go:build linux

package dispatcher

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/native"
	_ "github.com/weft/weft/internal/seeded"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// step is something that both the dispatcher and the Go core can do. Events are
// numbered from 0 as they are made, and the two listeners are 1 and 10.
//
//	string a, object m n, kind a m   the rank of the ID; m is XPTI's type of n, or an index
//	make a b m                       the instance of name, file and line, or 0
//	find m                           the instance of an event, or 0
//	release m, set a m n, get a m    get gives the value of a key, or -1
//	subscribe a m n, unsubscribe     listener n, for a stream and a type
//	check a m, notify a m            whether anyone listens; the sum of those who heard
//	enable m                         the master switch
type step struct {
	op, a, b string
	m, n     int
	want     int
}

const signal, task = int(stream.Signal), int(stream.TaskBegin)

var table = map[string][]step{
	"strings are interned by content": {
		{op: "string", a: "costarring", want: 1}, {op: "string", a: "liquid", want: 2}, {op: "string", a: "costarring", want: 1},
	},
	"objects of different types stay apart": {
		{op: "object", m: 2, n: 1, want: 1}, {op: "object", m: 3, n: 1, want: 2}, {op: "object", m: 2, n: 1, want: 1},
	},
	"kinds belong to their tools": {
		{op: "kind", a: "x", want: 1}, {op: "kind", a: "y", want: 2}, {op: "kind", a: "x", m: 1, want: 3}, {op: "kind", a: "x", want: 1},
	},
	"instances count by place, and outlive events": {
		{op: "make", a: "f", b: "u.c", m: 1, want: 1}, {op: "make", a: "f", b: "u.c", m: 2, want: 1},
		{op: "make", a: "g", b: "u.c", m: 1, want: 1}, {op: "release"}, {op: "make", a: "f", b: "u.c", m: 1, want: 2},
		{op: "find", want: 0}, {op: "find", m: 3, want: 2}, {op: "release"}, {op: "find", m: 3, want: 2},
	},
	"an empty payload makes no event": {{op: "make", want: 0}, {op: "find", want: 0}, {op: "make", a: "f", want: 1}},
	"metadata belongs to one event": {
		{op: "make", a: "f", want: 1}, {op: "make", a: "f", want: 2}, {op: "set", a: "k", n: 5}, {op: "set", a: "k", n: 6},
		{op: "get", a: "k", want: 6}, {op: "get", a: "k", m: 1, want: -1}, {op: "release"}, {op: "get", a: "k", want: -1},
		{op: "make", a: "f", want: 3}, {op: "get", a: "k", m: 2, want: -1},
	},
	"listeners hear their stream and type": {
		{op: "subscribe", a: "s", m: signal, n: 1}, {op: "subscribe", a: "s", m: signal, n: 10},
		{op: "notify", a: "s", m: signal, want: 11}, {op: "notify", a: "t", m: signal}, {op: "notify", a: "s", m: task},
		{op: "check", a: "s", want: 1}, {op: "check", a: "t"}, {op: "check", a: "s", m: task},
		{op: "unsubscribe", a: "s", m: signal, n: 1}, {op: "check", a: "s", m: signal, want: 1}, {op: "notify", a: "s", m: signal, want: 10},
		{op: "unsubscribe", a: "s", m: signal, n: 10}, {op: "check", a: "s"},
	},
	"the master switch silences all": {
		{op: "subscribe", a: "s", m: task, n: 1}, {op: "enable"}, {op: "check", a: "s"}, {op: "notify", a: "s", m: task},
		{op: "enable", m: 1}, {op: "notify", a: "s", m: task, want: 1},
	},
}

// core runs steps on the Go core.
type core struct {
	*xpti.Framework
	events        []xpti.Event
	ranks         map[string]map[int]int
	subscriptions map[step]*subscriber.Subscription
	heard         int
}

func (c *core) rank(op string, id int) int {
	if c.ranks[op] == nil {
		c.ranks[op] = make(map[int]int)
	}
	if c.ranks[op][id] == 0 {
		c.ranks[op][id] = len(c.ranks[op]) + 1
	}
	return c.ranks[op][id]
}

func (c *core) do(s step) int {
	listener, t := step{a: s.a, m: s.m, n: s.n}, stream.Type(s.m)
	switch c.heard = 0; s.op {
	case "string":
		return c.rank(s.op, int(stream.Must(c.Strings().Intern(s.a))))
	case "object":
		value := map[int]metadata.Value{2: metadata.IntValue(int64(s.n)), 3: metadata.UintValue(uint64(s.n))}[s.m]
		return c.rank(s.op, int(stream.Must(c.Objects().Intern(value))))
	case "kind":
		return c.rank(s.op, int(stream.Must(stream.Must(stream.NewVendor(s.a)).Kind(strconv.Itoa(s.m)))))
	case "make":
		event, _ := c.MakeEvent(payload.Payload{Name: s.a, File: s.b, Line: s.m}, stream.KindAlgorithm, stream.Active)
		c.events = append(c.events, event)
		return int(event.Instance())
	case "find":
		event, _ := c.LookupEvent(c.events[s.m].ID())
		return int(event.Instance())
	case "get":
		if value, ok := c.events[s.m].Attrs().Get(metadata.NewKey(s.a)).Int(); ok {
			return int(value)
		}
		return -1
	case "check":
		if on := c.NewStream(s.a, "1"); t == 0 && on.Enabled() || t != 0 && on.EnabledFor(t) {
			return 1
		}
	case "release":
		c.events[s.m].Release()
	case "set":
		c.events[s.m].Set(metadata.NewKey(s.a).Int(int64(s.n)))
	case "subscribe":
		if c.subscriptions[listener] == nil {
			c.subscriptions[listener] = c.Subscribe(subscriber.Func(func(stream.Notification) { c.heard += s.n }),
				subscriber.Options{Streams: []string{s.a}, Types: []stream.Type{t}})
		}
	case "unsubscribe":
		if subscription := c.subscriptions[listener]; subscription != nil {
			subscription.Detach()
			delete(c.subscriptions, listener)
		}
	case "notify":
		c.NewStream(s.a, "1").Notify(t, xpti.Event{}, 0)
	case "enable":
		c.Streams().SetEnabled(s.m != 0)
	}
	return c.heard
}

func onCore(steps []step) (answers []int) {
	c := core{Framework: xpti.New(), ranks: make(map[string]map[int]int), subscriptions: make(map[step]*subscriber.Subscription)}
	for _, s := range steps {
		answers = append(answers, c.do(s))
	}
	return answers
}

func onDispatcher(t require.TestingT, interpreter string, steps []step) (answers []int) {
	var script strings.Builder
	for _, s := range steps {
		fmt.Fprintf(&script, "%s '%s '%s %d %d\n", s.op, s.a, s.b, s.m, s.n)
	}
	cmd := exec.Command(interpreter)
	cmd.Stdin = strings.NewReader(script.String())
	output, err := cmd.Output()
	require.NoError(t, err)
	for field := range strings.FieldsSeq(string(output)) {
		answer, err := strconv.Atoi(field)
		require.NoError(t, err)
		answers = append(answers, answer)
	}
	return answers
}

func drawStep(t *rapid.T, events int) step {
	pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "text") }
	number := func(from ...int) int { return rapid.SampledFrom(from).Draw(t, "number") }
	s := step{op: pick(strings.Fields("make make release find set get subscribe unsubscribe check notify enable string object kind")...), a: pick("a", "b")}
	switch s.op {
	case "make":
		s.b, s.m = pick("u.c", "v.c"), number(1, 2)
	case "release", "find", "set", "get":
		s.m, s.n = rapid.IntRange(0, events-1).Draw(t, "event"), number(1, 2, 3)
	case "subscribe", "unsubscribe", "check", "notify":
		s.m, s.n = number(signal, task, task+1), number(1, 10)
	case "object":
		s.m, s.n = number(2, 3), number(0, 1)
	default:
		s.m = number(1, 0)
	}
	return s
}

func TestTheDispatcherAndTheGoCoreAgree(t *testing.T) {
	t.Parallel()
	interpreter := native.Build(t, "gcc", "interpreter", "-std=gnu2x", "testdata/interpreter.c", library(t), "-Wl,-rpath,"+folder)
	for name, steps := range table {
		var want []int
		for _, s := range steps {
			want = append(want, s.want)
		}
		require.Equal(t, want, onCore(steps), "the Go core: "+name)
		require.Equal(t, want, onDispatcher(t, interpreter, steps), "the dispatcher: "+name)
	}
	rapid.Check(t, func(t *rapid.T) {
		steps, events := []step{{op: "make", a: "a"}}, 1
		for range 60 {
			if steps = append(steps, drawStep(t, events)); steps[len(steps)-1].op == "make" {
				events++
			}
		}
		require.Equal(t, onCore(steps), onDispatcher(t, interpreter, steps), "%v", steps)
	})
}
