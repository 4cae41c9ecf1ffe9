package kokkos

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// process is the state that the threads of a process share. Records of all of
// them arrive in order of time.
type process struct {
	*adapter.Process
	stream *stream.Stream
	places []adapter.ByID[place]    // by the kind of record, counted from the first, and then by its name
	copies map[uint64]*stream.Point // by the IDs of both labels

	threads []*thread // those that run, and those that left spans for others to end
	running int
	spans   adapter.Spans

	sections  map[uint64]string
	variables map[uint64]variable
	device    device
	deviceOf  map[instance]int64 // as the last kernel of each gave it
	attrs     []metadata.Attr    // room to put them together in
}

// thread decodes one track.
type thread struct {
	*process
	track *adapter.Track
	stack adapter.Stack
	ended bool
}

func newDecoder(p *adapter.Process) func(*adapter.Track) adapter.Decoder {
	shared := &process{
		Process: p, stream: p.Stream(Stream, "1"),
		copies: make(map[uint64]*stream.Point), deviceOf: make(map[instance]int64),
		sections: make(map[uint64]string), variables: make(map[uint64]variable),
	}
	return func(track *adapter.Track) adapter.Decoder {
		t := &thread{process: shared, track: track, stack: adapter.Stack{Track: track}}
		shared.threads = append(shared.threads, t)
		shared.running++
		return t
	}
}

func (t *thread) Record(r *record.Record) {
	switch kind := r.Kind(); kind {
	case forBegin, reduceBegin, scanBegin, fenceBegin:
		t.launch(r)
	case launchEnd:
		if begin := record.Kind(r.Arg(1)); begin >= forBegin && begin <= fenceBegin {
			t.finish(keyOf(begin, r.Arg(0)), adapter.Unknown)
		}
	case timingOfUnrecorded:
		t.appendTiming(nil, r.Arg(0), "kernels")
	case requestsHidden:
		t.Note("Kokkos's requests for values were not recorded: a tool that takes them has Kokkos retune its kernels")
	case push:
		t.begin(t.ownKey(push), t.place(r).point)
	case pop:
		t.pop()
	case mark:
		t.instant(t.place(r).point)
	case sectionCreate, sectionStart, sectionStop, sectionDestroy:
		t.section(kind, r)
	case allocate, deallocate:
		t.block(r)
	case copyBegin:
		t.beginCopy(r)
	case copyEnd:
		t.endCopy()
	case dualViewSync, dualViewModify:
		t.instant(t.place(r).point, stream.KeyAddress.Uint(r.Arg(0)), KeyOnDevice.Bool(r.Arg(1) != 0))
	case initialize, finalize, settings, toolInterface, argument, help, declaration:
		t.runtime(r)
	case inputType, outputType, candidate, contextBegin, contextEnd, request, inputValue, outputValue, goal:
		t.tuning(r)
	default: // one that a later release added
	}
}

func (t *thread) instant(point *stream.Point, attrs ...metadata.Attr) {
	t.track.Notify(point, 0, 0, adapter.Signalled, attrs...)
}

func (t *thread) runtime(r *record.Record) {
	notify := func(attrs ...metadata.Attr) { t.instant(t.point(r.Kind(), "Kokkos"), attrs...) }
	switch r.Kind() {
	case initialize:
		notify(KeyVersion.Int(int64(r.Arg(1))), KeyPosition.Int(int64(r.Arg(0))), KeyCount.Int(int64(r.Arg(2))))
	case finalize: // Kokkos calls no tool after this
		t.truncateAll()
		notify()
	case settings:
		if r.Arg(1) != 0 {
			t.Note(fencedOnTheHost)
		}
		notify(KeyCount.Int(int64(r.Arg(0))), KeyFenced.Bool(r.Arg(1) != 0))
	case toolInterface:
		notify(KeyCount.Int(int64(r.Arg(0))))
	case argument:
		notify(KeyValue.String(t.text(uint64(r.Site()))), KeyIndex.Int(int64(r.Arg(0))), KeyCount.Int(int64(r.Arg(1))))
	case help:
		notify(KeyValue.String(t.text(uint64(r.Site()))))
	case declaration:
		t.instant(t.place(r).point, KeyValue.String(t.text(r.Arg(0))))
	}
}

func (t *thread) section(kind record.Kind, r *record.Record) {
	id := r.Arg(0)
	if kind == sectionCreate {
		t.sections[id] = t.text(uint64(r.Site()))
	}
	name, known := t.sections[id]
	if !known {
		name = adapter.Unknown
	}
	switch key := keyOf(sectionStart, id); kind {
	case sectionStart:
		t.begin(key, t.point(kind, name), KeySection.Uint(id))
	case sectionStop:
		t.finish(key, name)
	case sectionDestroy:
		for s := t.spans.Find(key); s != nil; s = t.spans.Find(key) {
			t.spans.End(s, adapter.Inferred)
		}
		delete(t.sections, id)
		fallthrough
	default:
		t.instant(t.point(kind, name), KeySection.Uint(id))
	}
}
