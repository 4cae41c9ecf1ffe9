package timeline

import (
	"time"

	"github.com/weft/weft/internal/trace/traits"
)

const outlineSteps = 64

// Outline is a track's activity in steps of equal length.
type Outline struct {
	Begin, Step time.Duration
	// Shares has the part of each step that went on each use.
	Shares [outlineSteps][traits.Idle]float32
}

func (k *Track) outline() *Outline {
	if k.Outline != nil {
		return k.Outline
	}
	o := &Outline{Step: 1}
	if len(k.Activity) == 0 {
		return o
	}
	o.Begin = k.Activity[0].Begin
	o.Step += max(0, k.Activity[len(k.Activity)-1].End-o.Begin) / outlineSteps
	for i := range k.Activity {
		o.add(&k.Activity[i])
	}
	return o
}

// add takes a block's time to be spread evenly over it.
func (o *Outline) add(b *Block) {
	for step := max(0, (b.Begin-o.Begin)/o.Step); step < outlineSteps; step++ {
		from := o.Begin + step*o.Step
		shared := min(b.End, from+o.Step) - max(b.Begin, from)
		if shared <= 0 {
			return
		}
		for use, spent := range b.Spent {
			o.Shares[step][use] += float32(shared) / float32(o.Step) * float32(spent) / float32(b.End-b.Begin)
		}
	}
}
