package page

// The geometry of a plot, in the units of its view box.

import (
	"fmt"
	"math"
	"strings"
)

// The edges of the area that has the data. page.html draws the axes there.
const left, right, top, bottom = 64, 500, 12, 250

type plot struct {
	Title, XTitle  string
	XTicks, YTicks []tick
	Lines          []line
	Bars           []bar
	Legend         []entry

	x, y axis
}

type tick struct {
	At    float64
	Label string
}

// entry gives a name to a style, which is a class of the page's.
type entry struct{ Style, Name string }

type line struct {
	Style string
	Path  string
	Dots  []dot
}

type dot struct {
	X, Y float64
	Tip  string
}

type bar struct {
	X, Y, Width, Height float64
	Style, Tip          string
}

// axis takes the values from low to high to the positions from start to end.
type axis struct {
	low, high  float64
	start, end float64
	isLog      bool
}

func (a axis) position(value float64) float64 {
	share := (value - a.low) / (a.high - a.low)
	if a.isLog {
		share = math.Log(value/a.low) / math.Log(a.high/a.low)
	}
	return math.Round(10*(a.start+share*(a.end-a.start))) / 10
}

// logAxis leaves a margin around the values, and so has a length even if they are equal.
func logAxis(low, high, start, end float64) axis {
	const margin = 1.15
	return axis{low / margin, high * margin, start, end, true}
}

const mostTicks = 9

// ticks puts them at a first value times powers of two.
func (a axis) ticks(first float64, label func(float64) string) (ticks []tick) {
	step := math.Exp2(math.Ceil(math.Log2(a.high/a.low) / mostTicks))
	value := first
	for value/step >= a.low {
		value /= step
	}
	for ; value <= a.high; value *= step {
		ticks = append(ticks, tick{a.position(value), label(value)})
	}
	return ticks
}

// addLine takes values, not positions. Only those that have a tip are marked.
func (p *plot) addLine(of entry, values []dot) {
	l := line{Style: of.Style}
	var path strings.Builder
	for _, v := range values {
		at := dot{p.x.position(v.X), p.y.position(v.Y), v.Tip}
		fmt.Fprint(&path, at.X, ",", at.Y, " ")
		if v.Tip != "" {
			l.Dots = append(l.Dots, at)
		}
	}
	l.Path = path.String()
	p.Lines = append(p.Lines, l)
	p.Legend = append(p.Legend, of)
}

// colours is how many page.html has.
const colours = 8

func colour(i int) string { return fmt.Sprint("colour", i%colours) }
