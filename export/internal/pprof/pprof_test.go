package pprof

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/payload"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// playRank gives a subscriber one span of each of so many names.
func playRank(to subscriber.Subscriber, rank, names int) {
	f := xpti.New()
	f.Subscribe(to, subscriber.Options{})
	s := f.NewStream("app", "1")
	at := &stream.Occurrence{ID: 1, Track: stream.Track{Process: &stream.Process{Host: "node", Ranked: true, Rank: rank}, ID: 1}}
	for i := range names {
		point := s.Point(stream.Origin{Type: stream.Region, Payload: stream.Must(f.Payloads().Intern(payload.Payload{Name: fmt.Sprint(i)}))})
		point.Replay(at)
		point.End().Replay(at)
	}
}

func TestALargeJobStopsGrowingAndLosesNoSpan(t *testing.T) {
	const names, labelled, rest = 1 << 10, maxOwnedStacks >> 10, 3
	p := New(subscriber.Selection{})
	playRank(p, 0, names)
	for rank := 1; rank < labelled+rest; rank++ {
		assert.Equal(t, rank > labelled, len(p.Notes()) == 1)
		part := p.NewPart(rank)
		playRank(part.Subscriber, rank, names)
		require.NoError(t, part.Close()())
	}
	var out bytes.Buffer
	require.NoError(t, p.Write(&out, recording.Summary{}))
	written, err := profile.Parse(&out)
	require.NoError(t, err)

	assert.Len(t, written.Function, names)
	assert.Len(t, written.Sample, (labelled+1)*names)
	assert.Equal(t, p.Notes(), written.Comments)
	spans := make(map[string]int64)
	for _, s := range written.Sample {
		spans[fmt.Sprint(s.NumLabel["rank"], s.Label["host"])] += s.Value[count]
	}
	want := map[string]int64{"[] []": rest * names}
	for rank := range labelled {
		want[fmt.Sprintf("[%d] [node]", rank)] = names
	}
	assert.Equal(t, want, spans)
}
