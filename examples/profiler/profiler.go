// Package profiler adds up the time in each kind of span. It knows no runtime, nor
// whether it runs inside a program, beside one, or over a file.
package profiler

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

func init() {
	if err := subscriber.Register("profiler", New); err != nil {
		panic(err)
	}
}

type span struct {
	process *stream.Process
	id      uint64
	end     stream.Type
}

type profiler struct {
	mu     sync.Mutex // inside a program, goroutines notify at the same time
	begun  map[span]time.Duration
	counts map[string]int
	totals map[string]time.Duration
}

// New is a [subscriber.Factory].
func New(string) (subscriber.Subscriber, subscriber.Options, error) {
	p := &profiler{begun: map[span]time.Duration{}, counts: map[string]int{}, totals: map[string]time.Duration{}}
	return p, subscriber.Options{Timed: true}, nil
}

func (p *profiler) Notify(n stream.Notification) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := span{n.Track().Process, n.ID(), n.Type().End()}
	if begin, open := p.begun[key]; n.Type().IsBegin() {
		p.begun[key] = n.Time()
	} else if open {
		row := fmt.Sprint(n.Kind(), " ", n.Name())
		p.counts[row]++
		p.totals[row] += n.Time() - begin
		delete(p.begun, key)
	}
}

func (p *profiler) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, row := range slices.Sorted(maps.Keys(p.counts)) {
		fmt.Printf("%q: %d in %v\n", row, p.counts[row], p.totals[row])
	}
	return nil
}
