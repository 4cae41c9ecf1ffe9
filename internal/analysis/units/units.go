// Package units writes quantities for people.
package units

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// Duration keeps three digits.
func Duration(d time.Duration) string {
	value, unit := float64(d), "ns"
	for _, larger := range []string{"us", "ms", "s"} {
		if value < 999.5 {
			break
		}
		value, unit = value/1000, larger
	}
	decimals := 0
	if unit != "ns" && value < 10 {
		decimals = 2
	} else if unit != "ns" && value < 100 {
		decimals = 1
	}
	return fmt.Sprintf("%.*f %s", decimals, value, unit)
}

// Moment writes a time in a trace precisely enough to be given to --from.
func Moment(at time.Duration) string { return fmt.Sprintf("%.6fs", at.Seconds()) }

// Bytes uses powers of 1024.
func Bytes(n uint64) string { return humanize.IBytes(n) }

// Percent writes a fraction.
func Percent(fraction float64) string {
	if fraction > 0 && fraction < 0.0095 {
		return fmt.Sprintf("%.1f%%", max(0.1, 100*fraction))
	}
	return fmt.Sprintf("%.0f%%", 100*fraction)
}

// Share writes a part of a whole as a percentage.
func Share(part, whole time.Duration) string { return Percent(float64(part) / float64(max(whole, 1))) }

// Count writes a number of things whose plural ends in s.
func Count[N int | uint64](n N, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
