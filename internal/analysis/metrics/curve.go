package metrics

import "time"

const (
	mostSteps = 1024
	firstStep = time.Microsecond
)

// Curve is a level over time, in steps that double in length as it grows. A nil Curve keeps nothing.
type Curve struct {
	From, Step time.Duration
	// Levels has the highest of each step.
	Levels []float64
	// Last is the level after them.
	Last float64
}

// start forgets all that came before.
func (c *Curve) start(at time.Duration, level float64) {
	if c != nil {
		*c = Curve{From: at, Step: firstStep, Levels: append(c.Levels[:0], level), Last: level}
	}
}

func (c *Curve) set(at time.Duration, level float64) {
	if c == nil {
		return
	}
	for (at-c.From)/c.Step >= mostSteps {
		c.halve()
	}
	for step := int((at - c.From) / c.Step); len(c.Levels) <= step; {
		c.Levels = append(c.Levels, c.Last)
	}
	last := len(c.Levels) - 1
	c.Levels[last] = max(c.Levels[last], level)
	c.Last = level
}

func (c *Curve) halve() {
	if len(c.Levels)%2 == 1 {
		c.Levels = append(c.Levels, c.Last)
	}
	half := len(c.Levels) / 2
	for i := range half {
		c.Levels[i] = max(c.Levels[2*i], c.Levels[2*i+1])
	}
	c.Levels = c.Levels[:half]
	c.Step *= 2
}
