package spans

import (
	"math"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/DataDog/sketches-go/ddsketch/mapping"
	"github.com/DataDog/sketches-go/ddsketch/store"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// Row sums up the spans of one stream, kind and payload.
type Row struct {
	Stream  string
	Kind    stream.Kind
	Payload payload.Payload

	Count, Truncated, Bytes uint64
	Total, Self, Min, Max   time.Duration

	lengths           *ddsketch.DDSketch
	meanBusy, maxBusy float64
}

// Half of the promised 1% is left for rounding to whole nanoseconds.
var buckets = stream.Must(mapping.NewCubicallyInterpolatedMapping(0.005))

func (r *Row) add(length, self time.Duration, truncated bool) {
	if r.Count == 0 {
		r.Min, r.lengths = length, ddsketch.NewDDSketchFromStoreProvider(buckets, store.DenseStoreConstructor)
	}
	r.Count++
	r.Total, r.Self, r.Min, r.Max = r.Total+length, r.Self+self, min(r.Min, length), max(r.Max, length)
	if truncated {
		r.Truncated++
	}
	_ = r.lengths.Add(float64(length)) // every duration is in range
}

func (r *Row) addBytes(v metadata.Value) {
	unsigned, _ := v.Uint()
	signed, _ := v.Int()
	r.Bytes += unsigned + uint64(max(signed, 0))
}

func (r *Row) addTeam(t team) {
	if t.size > 0 {
		r.meanBusy += float64(t.total) / float64(t.size)
		r.maxBusy += float64(t.max)
	}
}

// Quantile returns, within 1%, the length of the span at that rank: the
// shortest that at least the fraction q of the spans do not exceed.
func (r *Row) Quantile(q float64) time.Duration {
	rank := math.Ceil(q * float64(r.Count))
	if rank >= float64(r.Count) {
		return r.Max
	}
	// The sketch takes the fraction of Count-1, and rounds down.
	length, _ := r.lengths.GetValueAtQuantile((rank - 0.5) / float64(r.Count-1)) // it is neither empty nor out of range
	return min(max(time.Duration(math.Round(length)), r.Min), r.Max)
}

// Imbalance returns 1 - mean/max of the threads' busy times, each summed over
// the spans, and whether teams of threads ran them.
func (r *Row) Imbalance() (float64, bool) {
	if r.maxBusy == 0 {
		return 0, false
	}
	return 1 - r.meanBusy/r.maxBusy, true
}
