package sampler

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/capture/symbols"
	"github.com/weft/weft/internal/capture/unwind"
	"github.com/weft/weft/internal/format/sampled"
)

// stack is a sample's calls, innermost first. Neither it nor they change once it is published.
type stack struct {
	calls     []*location
	lacksRoot bool
	damaged   []string // the files whose unwind tables had been found so by then
}

// limitDepth drops the outermost calls, if with inlined functions there are too many.
func (s *stack) limitDepth() {
	depth := 0
	for i, at := range s.calls {
		depth += len(at.places)
		if depth > sampled.MaxDepth {
			s.calls = s.calls[:i]
			s.lacksRoot = true
			return
		}
	}
}

// location is what is known of an address.
type location struct {
	places []place // the innermost inlined function first; never empty
}

// place is the content of a [sampled.Place].
type place struct {
	function, file, module string
	line                   int
	offset                 uint64 // of a function with no name
}

const (
	// mostLocations bounds those that are remembered, at a few megabytes.
	mostLocations = 1 << 15

	// releaseAfter is how long debug information stays in memory after an address has needed it.
	releaseAfter = time.Second
	// worthReleasing is the time spent on new addresses that earns a release, which has a cost of its own.
	worthReleasing = 50 * time.Millisecond
)

// worker unwinds samples and names their addresses.
type worker struct {
	queue    *queue
	copies   *copies
	unwinder unwind.Unwinder
	resolver symbols.Resolver

	locations map[unwind.Address]*location
	unnamed   []unwind.Address
	addresses []unwind.Address
	walked    []walked
}

type walked struct {
	stack  *stack
	result *atomic.Pointer[stack]
}

func newWorker(q *queue, c *copies) *worker {
	return &worker{queue: q, copies: c, locations: make(map[unwind.Address]*location)}
}

func (w *worker) run() {
	defer w.unwinder.Close()
	defer w.resolver.Close()
	release := time.NewTimer(releaseAfter)
	release.Stop()
	var spent time.Duration // on new addresses, since the last release
	for isOpen := true; isOpen; {
		select {
		case <-release.C:
			w.resolver.Release()
			symbols.ReturnMemory()
			spent = 0
		case _, isOpen = <-w.queue.wake:
		}
		began, before := time.Now(), spent
		if w.work(w.queue.takeAll()) {
			spent += time.Since(began)
		}
		// A trickle of new addresses never ends, and must not put the release off.
		if spent/worthReleasing > before/worthReleasing {
			release.Reset(releaseAfter)
		}
	}
}

// work names the addresses of all batches together, which is quickest. It reports whether any was new.
func (w *worker) work(batches []*batch) (anyNew bool) {
	if len(w.locations) > mostLocations {
		clear(w.locations)
	}
	var closing []*space // their files must stay open until then
	for _, b := range batches {
		for i := range b.tasks {
			if t := &b.tasks[i]; t.kind == closeTask {
				closing = append(closing, t.space)
			} else {
				w.do(t)
			}
		}
		if b.filled != nil {
			w.copies.giveBack(b.filled)
		}
		b.tasks = nil
		b.filled = nil
	}
	anyNew = len(w.unnamed) > 0
	w.nameAll()
	for _, done := range w.walked {
		done.stack.limitDepth()
		done.result.Store(done.stack)
	}
	clear(w.walked)
	w.walked = w.walked[:0]
	for _, b := range batches {
		close(b.done)
	}
	for _, s := range closing {
		if s.unwound != nil {
			s.unwound.Close()
		}
	}
	return anyNew
}

func (w *worker) do(t *task) {
	switch t.kind {
	case mapTask:
		w.spaceOf(t.space).Map(*t.mapping)
	case forkTask:
		t.space.unwound = w.spaceOf(t.parent).Fork(t.space.pid)
	case sampleTask:
		w.walked = append(w.walked, walked{w.walk(w.spaceOf(t.space), t.sample), t.result})
	}
}

func (w *worker) spaceOf(s *space) *unwind.Space {
	if s.unwound == nil {
		s.unwound = w.unwinder.NewSpace(s.pid)
	}
	return s.unwound
}

func (w *worker) walk(in *unwind.Space, sample unwind.Sample) *stack {
	addresses, reachedRoot := w.unwinder.Walk(in, sample, w.addresses[:0])
	w.addresses = addresses
	s := &stack{calls: make([]*location, len(addresses)), lacksRoot: !reachedRoot, damaged: w.unwinder.Damaged()}
	for i, address := range addresses {
		if address.Module == nil { // code that was made at run time has nothing to tell its addresses apart by
			address = unwind.Address{}
		}
		known := w.locations[address]
		if known == nil {
			known = new(location)
			w.locations[address] = known
			w.unnamed = append(w.unnamed, address)
		}
		s.calls[i] = known
	}
	return s
}

func (w *worker) nameAll() {
	slices.SortFunc(w.unnamed, func(a, b unwind.Address) int {
		if a.Module == b.Module {
			return cmp.Compare(a.PC, b.PC)
		}
		return cmp.Or(cmp.Compare(a.Module.Path(), b.Module.Path()), cmp.Compare(a.PC, b.PC))
	})
	for _, address := range w.unnamed {
		w.locations[address].places = w.placesAt(address)
	}
	clear(w.unnamed)
	w.unnamed = w.unnamed[:0]
}

func (w *worker) placesAt(address unwind.Address) []place {
	if address.Module == nil {
		return []place{{}}
	}
	frames := w.resolver.Frames(address.Module, address.PC)
	if len(frames) == 0 {
		frames = []symbols.Frame{{}}
	}
	places := make([]place, len(frames))
	for i, f := range frames {
		places[i] = place{function: f.Function, file: f.File, line: f.Line, module: address.Module.Path()}
		if f.Function == "" {
			places[i].offset = cmp.Or(address.Function, address.PC)
		}
	}
	return places
}
