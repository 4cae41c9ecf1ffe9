package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/weft/weft/internal/seeded"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// viewer reads as Perfetto does: it sorts by time, keeps the order of ties, and has
// an end close the innermost span of its lane.
type viewer struct {
	Writer
	steps []step
}

type step struct {
	at   time.Duration
	lane *Lane
	id   uint64 // of a begin
}

func (v *viewer) Process(*Process)           {}
func (v *viewer) Note(time.Duration, string) {}
func (v *viewer) Lane(*Lane)                 {}
func (v *viewer) Begin(s *Slice)             { v.steps = append(v.steps, step{s.Begin, s.Lane, s.ID}) }
func (v *viewer) End(s *Slice)               { v.steps = append(v.steps, step{s.End, s.Lane, 0}) }

func (v *viewer) spans(t *rapid.T) (spans []string) {
	slices.SortStableFunc(v.steps, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	open := make(map[*Lane][]step)
	for _, s := range v.steps {
		if stack := open[s.lane]; s.id != 0 {
			open[s.lane] = append(stack, s)
		} else {
			require.NotEmpty(t, stack)
			begin := stack[len(stack)-1]
			spans, open[s.lane] = append(spans, fmt.Sprint(begin.id, begin.at, s.at)), stack[:len(stack)-1]
		}
	}
	return spans
}

func TestAViewerGetsEverySpanRightHoweverTheyOverlapOrTie(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from := time.Duration(rapid.IntRange(0, 3).Draw(t, "from"))
		selection := subscriber.Selection{From: from, To: from + time.Duration(rapid.IntRange(1, 20).Draw(t, "length")), Names: []string{"shown"}}
		f, v := xpti.New(), new(viewer)
		timeline := New(v, selection, nil)
		subscription := f.Subscribe(timeline, subscriber.Options{})
		s, track := stream.Must(f.Streams().Register("made up")), stream.Track{Process: &stream.Process{PID: 1}, ID: 1, Kind: stream.ThreadTrack}

		type open struct {
			point *stream.Point
			id    uint64
			begin time.Duration
		}
		var opened []open
		var want []string
		now, left := time.Duration(0), rapid.Uint64Range(1, 12).Draw(t, "spans")
		for left > 0 || len(opened) > 0 {
			now += time.Duration(rapid.SampledFrom([]int{0, 0, 1}).Draw(t, "pause"))
			if left > 0 && (len(opened) == 0 || rapid.Bool().Draw(t, "begins")) {
				name := rapid.SampledFrom([]string{"shown", "shown", "shown", "hidden"}).Draw(t, "name")
				point := s.Point(stream.Origin{
					Type: rapid.SampledFrom([]stream.Type{stream.Region, stream.Lock}).Draw(t, "type"), Payload: stream.Must(f.Payloads().Intern(payload.Payload{Name: name})),
				})
				point.Replay(&stream.Occurrence{ID: left, Time: now, Track: track})
				opened, left = append(opened, open{point, left, now}), left-1
				continue
			}
			i := len(opened) - 1 - rapid.IntRange(0, len(opened)-1).Draw(t, "from the innermost")
			o := opened[i]
			o.point.End().Replay(&stream.Occurrence{ID: o.id, Time: now, Track: track})
			if opened = slices.Delete(opened, i, i+1); o.point.Origin().Payload.Name() == "shown" && now >= from && o.begin <= selection.To {
				want = append(want, fmt.Sprint(o.id, max(o.begin, from), min(now, selection.To)))
			}
		}
		require.NoError(t, subscription.Err())
		timeline.Finish(recording.Summary{})
		require.ElementsMatch(t, want, v.spans(t))
	})
}
