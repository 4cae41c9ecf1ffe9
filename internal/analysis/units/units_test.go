package units_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft/weft/internal/analysis/units"
	"github.com/weft/weft/internal/quantity"
	_ "github.com/weft/weft/internal/seeded"
)

// upToBits draws numbers of every magnitude.
func upToBits(t *rapid.T, most int) int64 {
	bits := rapid.IntRange(0, most).Draw(t, "bits")
	return rapid.Int64Range(1<<bits/2, 1<<bits-1).Draw(t, "number")
}

func TestAPrintedTimeReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := time.Duration(upToBits(t, 52)) // 52 days
		for text, rounding := range map[string]time.Duration{
			units.Duration(d): d / 199, // three digits
			units.Moment(d):   time.Microsecond / 2,
			d.String():        0, // as in notes, and the outcomes of rules
		} {
			got, err := quantity.Duration(text)
			require.NoError(t, err, text)
			require.LessOrEqual(t, (got - d).Abs(), rounding, text)
		}
		inTheDump := fmt.Sprintf("%d.%09d", d/time.Second, d%time.Second)
		got, err := quantity.DurationOrSeconds(inTheDump)
		require.NoError(t, err, inTheDump)
		require.Equal(t, d, got)
	})
}

func TestAPrintedSizeReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := uint64(upToBits(t, 62))
		for text, rounding := range map[string]uint64{
			units.Bytes(n):         n / 20, // two digits
			units.Count(n, "byte"): 0,
		} {
			got, err := quantity.Size(text)
			require.NoError(t, err, text)
			require.LessOrEqual(t, max(got, n)-min(got, n), rounding, text)
		}
	})
}
