package units

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// OfMetric returns the unit that ends the name of a counter or a gauge: "bytes", "seconds" or "".
func OfMetric(name string) string {
	for _, unit := range []string{"bytes", "seconds"} {
		if strings.HasSuffix(name, "_"+unit) {
			return unit
		}
	}
	return ""
}

// Level writes a value of a counter or a gauge, in the unit that ends its name.
func Level(name string, value float64) string {
	const mostExact, mostSeconds, digits = 1e15, 1e9, 4
	size := math.Abs(value)
	switch {
	case value < 0:
		return "-" + Level(name, size)
	case OfMetric(name) == "bytes" && size < mostExact:
		return Bytes(uint64(size))
	case OfMetric(name) == "seconds" && size < mostSeconds:
		return Duration(time.Duration(math.Round(size * float64(time.Second))))
	case size >= 1000 && size < mostExact:
		return strconv.FormatFloat(size, 'f', 0, 64)
	default:
		return strconv.FormatFloat(size, 'g', digits, 64)
	}
}
