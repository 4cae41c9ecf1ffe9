package memory

import "time"

const maxLevels = 4096

// curve keeps the highest level in each step of time. Steps double as it grows, so
// no peak is lost.
type curve struct {
	levels []uint64
	shift  int
	last   uint64
}

// add notes a new level. If early, that replaces all before it.
func (c *curve) add(at time.Duration, level uint64, early bool) {
	if early {
		c.levels, c.last = c.levels[:0], level
	}
	for ; at>>c.shift >= maxLevels; c.shift++ {
		if len(c.levels)%2 == 1 {
			c.levels = append(c.levels, c.last)
		}
		for i := range len(c.levels) / 2 {
			c.levels[i] = max(c.levels[2*i], c.levels[2*i+1])
		}
		c.levels = c.levels[:len(c.levels)/2]
	}
	for len(c.levels) <= int(at>>c.shift) {
		c.levels = append(c.levels, c.last)
	}
	last := &c.levels[len(c.levels)-1]
	*last, c.last = max(*last, level), level
}
