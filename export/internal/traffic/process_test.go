package traffic

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/export/internal/spans"
	_ "github.com/weft/weft/internal/seeded"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

// player tells a process of calls, and keeps the operations that are done.
type player struct {
	*Process
	lastCall uint64
	ops      []*Op
}

func eventOf(role traits.Role) *spans.Event {
	return &spans.Event{Point: &spans.Point{Class: &traits.Class{Role: role}}, Track: stream.Track{Process: new(stream.Process)}}
}

func newPlayer() *player {
	p := new(player)
	p.Process = NewProcess(eventOf(traits.JoinJob), new(Jobs), subscriber.Selection{}, func(op *Op) { p.ops = append(p.ops, op) })
	return p
}

func (p *player) call(instants ...messages.Event) {
	p.lastCall++
	for _, e := range instants {
		p.take(p.lastCall, e)
	}
	end := eventOf(traits.Communication)
	end.ID = p.lastCall
	p.End(end)
}

// told returns the sequence of each operation, and the numbers of its calls.
func (p *player) told() (all []string) {
	for _, op := range p.ops {
		all = append(all, fmt.Sprintf("#%d %d-%d", op.Sequence, op.Post.ID, op.Complete.ID))
	}
	return all
}

func instant(role traits.Role, request, sequence uint64) messages.Event {
	return messages.Event{Role: role, Envelope: messages.Envelope{Comm: 1, Peer: 2}, Request: request, Sequence: sequence}
}

func TestASendThatWasWithdrawnIsNoMessage(t *testing.T) {
	p := newPlayer()
	p.call(instant(traits.MessageSent, 0, 1), instant(traits.RequestCancelled, 0, 1))
	p.call(instant(traits.MessageSent, 7, 1))
	p.call(instant(traits.RequestCancelled, 7, 1))
	p.call(instant(traits.MessageSent, 8, 1))
	p.call(messages.Read(traits.RequestCancelled, metadata.Set{messages.KeyRequest.Uint(8)})) // it was only freed
	assert.Equal(t, []string{"#1 4-0"}, p.told())
}

func TestAProbeThatTakesItsMessagePostsTheReceive(t *testing.T) {
	p := newPlayer()
	p.call(instant(traits.MessageFound, 7, 0))
	p.call(instant(traits.MessageReceived, 0, 1))
	p.call(instant(traits.ReceivePosted, 7, 0))
	p.call(instant(traits.MessageReceived, 7, 2))
	assert.ElementsMatch(t, []string{"#1 1-1", "#1 1-4", "#2 2-2"}, p.told())
}

func TestRequestsAreForgottenAtAGapOrAPause(t *testing.T) {
	for _, interrupt := range []func(*player){
		func(p *player) { p.Instant(eventOf(traits.Loss)) }, func(p *player) { p.End(eventOf(traits.Paused)) },
	} {
		p := newPlayer()
		p.call(instant(traits.ReceivePosted, 7, 0), instant(traits.MessageSent, 8, 5))
		p.call(instant(traits.MessageReceived, 0, 1))
		interrupt(p)
		p.call(instant(traits.MessageReceived, 0, 3))
		assert.Equal(t, []string{"#0 2-2", "#5 1-0", "#3 3-3"}, p.told())
	}
}

func TestWhatNeverCompletesIsNotKeptForEver(t *testing.T) {
	p := newPlayer()
	for request := range uint64(mostPending + 1) {
		p.call(instant(traits.MessageSent, request+1, 1))
	}
	for range mostWaiting + 1 {
		p.call(instant(traits.MessageFound, 0, 1))
	}
	assert.Equal(t, []int{1, 1}, []int{len(p.pending), p.numbers.waiting})
	assert.Len(t, p.ops, mostPending+mostWaiting)
}

func TestAnyInstantsGiveEachEndOnce(t *testing.T) {
	anyInstant := rapid.Custom(func(t *rapid.T) messages.Event {
		role := rapid.IntRange(int(traits.MessageSent), int(traits.RequestAwaited)).Draw(t, "role")
		e := instant(traits.Role(role), rapid.Uint64Range(0, 3).Draw(t, "request"), 1)
		e.Tag = rapid.Int32Range(messages.Any, 1).Draw(t, "tag")
		if e.Role == traits.RequestCancelled {
			e.Comm = 0 // so that no send is void
		}
		return e
	})
	rapid.Check(t, func(t *rapid.T) {
		p, want := newPlayer(), 0
		for _, instants := range rapid.SliceOf(rapid.SliceOfN(anyInstant, 0, 3)).Draw(t, "calls") {
			p.call(instants...)
			for _, e := range instants {
				switch e.Role {
				case traits.MessageSent, traits.MessageFound, traits.MessageReceived, traits.CollectiveEntered:
					want++
				}
			}
		}
		p.Flush()
		require.Len(t, p.ops, want)
		require.Equal(t, []int{0, 0, 0}, []int{len(p.pending), len(p.calls), p.numbers.waiting})
	})
}
