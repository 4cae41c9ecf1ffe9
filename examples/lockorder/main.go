// Command lockorder finds locks that are taken in orders that could deadlock, even in a run that did not.
//
//	weft run --with examples/lockorder -- ./app
//
// It does not know that an outer lock can make such a cycle safe, and it is slow if a thread takes
// thousands of different locks.
package main

import (
	"fmt"
	"log"
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/subscriber/span"
)

var keyLock = metadata.NewKey("wait_id")

// use is a hold of a lock, or a wait for one.
type use struct {
	begin, end time.Duration
	place      string
}

// checker names a lock by its process, and by its number or else its name.
type checker struct {
	// last has each thread's latest use of each lock.
	last map[stream.Track]map[string]use
	// taken says, for a lock that was held and one that was taken meanwhile, where that first happened.
	taken map[string]map[string]string
}

func lockOf(s *span.Span) (lock string, isUse bool) {
	number := s.Attrs.Get(keyLock).Unsigned()
	switch origin := s.Point.Origin(); {
	case number != 0 && (origin.Type == stream.Lock || origin.Type == stream.Wait):
		return fmt.Sprint(s.Track.Process.PID, " ", number), true
	case origin.Type == stream.Lock:
		return fmt.Sprint(s.Track.Process.PID, " ", s.Name()), true
	default:
		return "", false
	}
}

// end compares a use with those that ended before it: either may have begun inside the other.
func (c *checker) end(s *span.Span) {
	lock, isUse := lockOf(s)
	if !isUse {
		if s.Depth == 0 { // its thread holds nothing now, and may never come back
			delete(c.last, s.Track)
		}
		return
	}
	this := use{s.Begin, s.End, fmt.Sprintf("%q at %q", s.Name(), s.Point.Origin().Payload.Payload().Location())}
	if c.last[s.Track] == nil {
		c.last[s.Track] = make(map[string]use)
	}
	for other, earlier := range c.last[s.Track] {
		switch {
		case other == lock || earlier.end <= this.begin:
		case earlier.begin > this.begin:
			c.order(lock, other, this, earlier)
		default:
			c.order(other, lock, earlier, this)
		}
	}
	c.last[s.Track][lock] = this
}

func (c *checker) order(held, next string, outer, inner use) {
	if c.taken[held] == nil {
		c.taken[held] = make(map[string]string)
	}
	if c.taken[held][next] == "" {
		c.taken[held][next] = inner.place + " was taken while holding " + outer.place
	}
}

// printCycles prints one for each order that closes a cycle, and returns how many there are.
func (c *checker) printCycles() (cycles int) {
	isDone := make(map[string]bool)
	var visit func(path []string)
	visit = func(path []string) {
		held := path[len(path)-1]
		for _, next := range slices.Sorted(maps.Keys(c.taken[held])) {
			if start := slices.Index(path, next); start >= 0 {
				c.printCycle(path[start:])
				cycles++
			} else if !isDone[next] {
				visit(append(path, next))
			}
		}
		isDone[held] = true
	}
	for _, lock := range slices.Sorted(maps.Keys(c.taken)) {
		if !isDone[lock] {
			visit([]string{lock})
		}
	}
	return cycles
}

func (c *checker) printCycle(locks []string) {
	fmt.Printf("possible deadlock among %d locks:\n", len(locks))
	for i, held := range locks {
		fmt.Println("  " + c.taken[held][locks[(i+1)%len(locks)]])
	}
}

func main() {
	c := &checker{last: make(map[stream.Track]map[string]use), taken: make(map[string]map[string]string)}
	if err := recording.Serve(span.OnEnd(subscriber.Selection{}, c.end), subscriber.Options{}); err != nil {
		log.Fatal(err)
	}
	if c.printCycles() == 0 {
		fmt.Println("locks were always taken in one order")
	}
}
