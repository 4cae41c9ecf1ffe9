package span_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/subscriber/span"
	"github.com/weft/weft/xpti"
)

// player notifies made-up spans, and keeps those that come out.
type player struct {
	*xpti.Framework
	process stream.Process
	ended   []span.Span
}

func newPlayer(selection subscriber.Selection) *player {
	p := &player{Framework: xpti.New()}
	p.Subscribe(span.OnEnd(selection, func(s *span.Span) {
		kept := *s
		kept.Attrs = slices.Clone(s.Attrs)
		p.ended = append(p.ended, kept)
	}), subscriber.Options{})
	return p
}

func (p *player) point(name string, activity stream.Activity) *stream.Point {
	place := stream.Must(p.Payloads().Intern(payload.Payload{Name: name}))
	return stream.Must(p.Streams().Register("app")).Point(stream.Origin{Type: stream.Region, Activity: activity, Payload: place})
}

func (p *player) play(point *stream.Point, track, id uint64, at time.Duration, attrs ...metadata.Attr) {
	point.Replay(&stream.Occurrence{ID: id, Time: at, Attrs: attrs, Track: stream.Track{Process: &p.process, ID: track, Kind: stream.ThreadTrack}})
}

type gist struct {
	name             string
	begin, end, self time.Duration
	depth            int
	truncated        bool
}

func (p *player) gists() (all []gist) {
	for _, s := range p.ended {
		all = append(all, gist{s.Name(), s.Begin, s.End, s.Self, s.Depth, s.Truncated})
	}
	return all
}

func (p *player) nest() {
	outer, inner, section := p.point("outer", stream.Active), p.point("inner", stream.Active), p.point("section", stream.Background)
	p.play(outer, 1, 1, 0)
	p.play(section, 1, 2, 5)
	p.play(inner, 1, 3, 10)
	p.play(inner.End(), 1, 3, 30)
	p.play(outer.End(), 1, 1, 100)
	p.play(section.End(), 1, 2, 107)
}

func TestSelfTimeLeavesOutWhatIsInside(t *testing.T) {
	p := newPlayer(subscriber.Selection{})
	p.nest()
	assert.Equal(t, []gist{{"inner", 10, 30, 20, 1, false}, {"outer", 0, 100, 80, 0, false}, {"section", 5, 107, 7, -1, false}}, p.gists())
}

func TestSelection(t *testing.T) {
	p := newPlayer(subscriber.Selection{From: 20, To: 50, Names: []string{"out*"}})
	p.nest()
	assert.Equal(t, []gist{{"outer", 20, 50, 20, 0, true}}, p.gists())

	p = newPlayer(subscriber.Selection{From: 101})
	p.nest()
	assert.Equal(t, []gist{{"section", 101, 107, 6, -1, true}}, p.gists())
}

func TestSpansWithNoIDThatOverlap(t *testing.T) {
	p := newPlayer(subscriber.Selection{})
	a, b := p.point("a", stream.Active), p.point("b", stream.Active)
	p.play(a, 1, 0, 0)
	p.play(b, 1, 0, 10)
	p.play(a.End(), 1, 0, 30)
	p.play(b.End(), 1, 0, 70)
	assert.Equal(t, []gist{{"a", 0, 30, 10, 0, false}, {"b", 10, 70, 60, 1, false}}, p.gists())
}

func TestAnEndOnAnotherTrackAddsItsAttributes(t *testing.T) {
	p := newPlayer(subscriber.Selection{})
	status, size := metadata.NewKey("status"), metadata.NewKey("size")
	request := p.point("request", stream.Active)
	p.play(request.End(), 1, 9, 0) // of a span that began before
	p.play(request, 1, 1, 0, status.Int(0), size.Int(3))
	p.play(request.End(), 2, 1, 8, status.Int(200))
	require.Len(t, p.ended, 1)
	assert.Equal(t, metadata.Set{status.Int(200), size.Int(3)}, p.ended[0].Attrs)
	assert.EqualValues(t, 1, p.ended[0].Track.ID)
	assert.EqualValues(t, 8, p.ended[0].Duration())
}

func TestGoroutinesAtOnce(t *testing.T) {
	p := newPlayer(subscriber.Selection{})
	work := p.point("work", stream.Active)
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			for range 100 {
				work.Notify(0, 0)
				work.End().Notify(0, 0)
			}
		})
	}
	workers.Wait()
	assert.Len(t, p.ended, 800)
}
