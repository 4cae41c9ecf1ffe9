package messages

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type receive struct {
	request  uint64
	message  Envelope
	sequence uint64 // of its send, or 0 if it is cancelled
}

// MPI gives the messages of an envelope to receives in the order of posting, so the true numbers are known when each is posted.
func TestReceivesGetTheNumbersOfTheirSends(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		want, got := map[uint64]uint64{}, map[uint64]uint64{}
		order := NewOrder(func(id, sequence uint64) {
			assert.NotContains(t, got, id, "seed %d", seed)
			got[id] = sequence
		})
		sent, completed := map[Envelope]uint64{}, map[Envelope]uint64{}
		complete := func(id uint64, r receive) {
			if r.sequence == 0 {
				order.Cancel(r.request)
				return
			}
			want[id] = r.sequence
			completed[r.message]++
			order.Receive(&Event{Envelope: r.message, Request: r.request, Sequence: completed[r.message]}, id)
		}
		var pending []receive
		completeAny := func() {
			i := random.IntN(len(pending))
			complete(pending[i].request, pending[i])
			pending = slices.Delete(pending, i, i+1)
		}
		for id := uint64(1); id <= 60; id++ {
			r := receive{message: Envelope{Comm: 1, Peer: random.Int32N(2), Tag: random.Int32N(2)}}
			isBlocking := random.IntN(4) == 0
			if isBlocking || random.IntN(8) > 0 {
				sent[r.message]++
				r.sequence = sent[r.message]
			}
			if isBlocking {
				complete(id, r)
				continue
			}
			asks := r.message
			if random.IntN(3) == 0 {
				asks.Peer = Any
			}
			if random.IntN(3) == 0 {
				asks.Tag = Any
			}
			r.request = id
			order.Post(id, asks)
			pending = append(pending, r)
			for len(pending) > 0 && random.IntN(5) < 2 {
				completeAny()
			}
		}
		for len(pending) > 0 {
			completeAny()
		}
		require.Equal(t, want, got, "seed %d", seed)
		require.Empty(t, order.held)
		require.Empty(t, order.queues)
	}
}

func TestAReceiveThatNeverCompletesHoldsOthersOnlyUpToALimit(t *testing.T) {
	var settled uint64
	order := NewOrder(func(want, sequence uint64) {
		settled++
		require.Equal(t, want, sequence)
	})
	order.Post(1, Envelope{Comm: 1, Peer: Any, Tag: Any})
	for n := uint64(1); n <= MostHeld+10; n++ {
		order.Receive(&Event{Envelope: Envelope{Comm: 1}, Sequence: n}, n)
		if n == MostHeld {
			assert.Zero(t, settled)
		}
	}
	assert.EqualValues(t, MostHeld+10, settled)
}
