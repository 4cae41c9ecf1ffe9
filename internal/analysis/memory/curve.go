package memory

import "time"

const maxLevels = 4096

// curve keeps the highest level in each step of time. Steps double as it grows, so
// no peak is lost.
type curve struct {
	levels []uint64
	shift  int // a step is 1 << shift nanoseconds
	last   uint64
}

// add notes a new level. If early, that replaces all before it.
func (c *curve) add(at time.Duration, level uint64, early bool) {
	if early {
		c.levels = c.levels[:0]
		c.last = level
	}
	for at>>c.shift >= maxLevels {
		c.doubleStep()
	}
	for len(c.levels) <= int(at>>c.shift) {
		c.levels = append(c.levels, c.last)
	}
	current := &c.levels[len(c.levels)-1]
	*current = max(*current, level)
	c.last = level
}

func (c *curve) doubleStep() {
	if len(c.levels)%2 == 1 {
		c.levels = append(c.levels, c.last)
	}
	for i := range len(c.levels) / 2 {
		c.levels[i] = max(c.levels[2*i], c.levels[2*i+1])
	}
	c.levels = c.levels[:len(c.levels)/2]
	c.shift++
}
