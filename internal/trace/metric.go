package trace

import (
	"math"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// MostMetrics is how many counters and gauges of a process a reader follows.
const MostMetrics = 1000

// MetricKey tells the counters and gauges of a process apart. Many places may change one.
type MetricKey struct {
	Stream, Name string
	Type         stream.Type
}

// ValueOf reads what a counter adds or a gauge is set to, unless that is no finite number.
func ValueOf(attrs metadata.Set) (value float64, ok bool) {
	v := attrs.Get(stream.KeyValue)
	if n, isInt := v.Int(); isInt {
		return float64(n), true
	}
	if n, isUint := v.Uint(); isUint {
		return float64(n), true
	}
	value, ok = v.Float()
	return value, ok && !math.IsNaN(value) && !math.IsInf(value, 0)
}

// Finite holds a sum of values within what JSON can say.
func Finite(sum float64) float64 { return max(-math.MaxFloat64, min(sum, math.MaxFloat64)) }

// After returns the level of a metric after a value.
func (k MetricKey) After(level, value float64) float64 {
	if k.Type == stream.Counter {
		return Finite(level + value)
	}
	return value
}
