// Package profiler adds up the self time of each kind of span. It knows no runtime, nor
// whether it runs inside a program, beside one, or over a file.
package profiler

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/subscriber/span"
)

func init() {
	if err := subscriber.Register("profiler", New); err != nil {
		panic(err)
	}
}

type profiler struct {
	subscriber.Subscriber // pairs begins with ends

	mu     sync.Mutex // inside a program, a span may still end during Close
	counts map[string]int
	totals map[string]time.Duration
}

// New is a [subscriber.Factory].
func New(string) (subscriber.Subscriber, subscriber.Options, error) {
	p := &profiler{counts: map[string]int{}, totals: map[string]time.Duration{}}
	p.Subscriber = span.OnEnd(subscriber.Selection{}, p.add)
	return p, subscriber.Options{Timed: true}, nil
}

func (p *profiler) add(s *span.Span) {
	p.mu.Lock()
	defer p.mu.Unlock()
	row := fmt.Sprint(s.Point.Origin().Kind, " ", s.Name())
	p.counts[row]++
	p.totals[row] += s.Self // durations would count recursion more than once
}

func (p *profiler) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, row := range slices.Sorted(maps.Keys(p.counts)) {
		fmt.Printf("%q: %d in %v\n", row, p.counts[row], p.totals[row])
	}
	return nil
}
