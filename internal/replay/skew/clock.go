package skew

import (
	"math"
	"slices"
)

const (
	// MostTime is the latest time of an event, and no time may be negative. Sums of times then cannot overflow.
	MostTime = 1 << 61

	// mostSlew is how much faster or slower than its keeper's a clock may ever run. chrony slews by up to a twelfth.
	mostSlew = 0.1
)

// Clock corrects the readings of a host's clock. It is a line between each two knots, and only an offset outside them.
type Clock struct {
	knots    []int64 // corrected times, in order
	readings []int64 // what the host's clock said at those
}

// At returns the corrected time of a reading. A later reading never has an earlier one.
func (c *Clock) At(reading int64) int64 {
	last := len(c.knots) - 1
	if reading <= c.readings[0] {
		return c.knots[0] + (reading - c.readings[0])
	}
	if reading >= c.readings[last] {
		return c.knots[last] + (reading - c.readings[last])
	}
	i := intervalOf(c.readings, reading)
	length, measured := c.knots[i+1]-c.knots[i], c.readings[i+1]-c.readings[i]
	since := reading - c.readings[i]
	if length == measured {
		return c.knots[i] + since
	}
	return c.knots[i] + min(int64(float64(since)*(float64(length)/float64(measured))+0.5), length)
}

// Shift returns the most by which a reading is moved, either way.
func (c *Clock) Shift() (most int64) {
	for i, knot := range c.knots {
		most = max(most, knot-c.readings[i], c.readings[i]-knot)
	}
	return most
}

// Drift returns how much the host's clock gains, from the first knot to the last: 1e-4 for 100 ppm.
func (c *Clock) Drift() float64 {
	last := len(c.knots) - 1
	if last == 0 {
		return 0
	}
	return float64(c.readings[last]-c.readings[0])/float64(c.knots[last]-c.knots[0]) - 1
}

func (c *Clock) isIdentity() bool { return slices.Equal(c.knots, c.readings) }

// intervalOf returns the i for which a time is from times[i] to times[i+1], or else the nearest.
func intervalOf(times []int64, at int64) int {
	if len(times) <= 2 {
		return 0
	}
	i, _ := slices.BinarySearch(times[1:len(times)-1], at+1)
	return i
}

// clocks are those of all hosts. They share their knots, so that an interval is the same moments on every host.
type clocks struct {
	knots    []int64
	readings [][]int64 // by host, and then by knot
}

func newClocks(hosts int) clocks {
	c := clocks{knots: []int64{0}, readings: make([][]int64, hosts)}
	for host := range c.readings {
		c.readings[host] = []int64{0}
	}
	return c
}

func (c *clocks) of(host int32) Clock { return Clock{c.knots, c.readings[host]} }

func (c *clocks) clone() clocks {
	copied := clocks{knots: c.knots, readings: make([][]int64, len(c.readings))}
	for host, readings := range c.readings {
		copied.readings[host] = slices.Clone(readings)
	}
	return copied
}

// setKnots changes no clock, if the knots include those that it bends at.
func (c *clocks) setKnots(knots []int64) {
	for host, old := range c.readings {
		inverse := Clock{knots: old, readings: c.knots}
		c.readings[host] = make([]int64, len(knots))
		for i, knot := range knots {
			c.readings[host][i] = inverse.At(knot)
		}
	}
	c.knots = knots
}

// move makes a host's times later at a knot. Once all knots are moved, limitRates must follow.
func (c *clocks) move(host int32, knot int, by int64) {
	shift := c.knots[knot] - c.readings[host][knot] + clamp(by, MostTime)
	c.readings[host][knot] = c.knots[knot] - clamp(shift, MostTime)
}

// limitRates keeps every clock running forwards, whatever the exchanges claim.
func (c *clocks) limitRates() {
	for _, readings := range c.readings {
		for i := 1; i < len(readings); i++ {
			length := c.knots[i] - c.knots[i-1]
			gained := readings[i] - readings[i-1] - length
			readings[i] = readings[i-1] + length + clamp(gained, int64(mostSlew*float64(length)))
		}
	}
}

func clamp[T int64 | float64](n, most T) T { return min(max(n, -most), most) }

// nanoseconds rounds a float, which may be anything.
func nanoseconds(f float64) int64 {
	if math.IsNaN(f) {
		return 0
	}
	return int64(math.Round(clamp(f, MostTime)))
}
