package replay

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// stop is what a file says if it lacks the end of its run.
type stop struct {
	limit   uint64 // on its size; 0 if the file was cut from a longer one
	missed  uint64 // the events after that
	counted bool   // missed is known
}

// tallyEnding takes what a file says of how much of its run it holds.
func (p *player) tallyEnding(name string, result outcome) {
	t := p.tally
	t.Wall = p.offset + time.Duration(result.end) + p.clock.shift(time.Duration(result.end))
	t.Discarded = result.discarded
	if result.skipped > 0 {
		t.Skipped = result.skipped
		part := "the end"
		if p.stopped.counted {
			part = "a part"
		}
		t.note(fmt.Sprintf("%s holds only %s of a run, from %v on; the %d events before that are left out, with what they began and allocated",
			name, part, rounded(result.skipped), result.discarded))
	}
	t.Discarded += p.stopped.missed
	if full := p.stopped; full.limit > 0 {
		rest := "later events are left out"
		if full.counted {
			rest = fmt.Sprintf("the %d events after that are left out", full.missed)
		}
		t.Unfinished = true
		t.note(fmt.Sprintf("%s reached its limit of %s, so recording stopped at %v; %s", name, humanize.IBytes(full.limit), rounded(t.Wall), rest))
	}
	if result.damage != "" {
		t.noteDamage(name + ": " + result.damage)
	}
}

func rounded(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(time.Microsecond)
	}
	return d.Round(time.Millisecond)
}
