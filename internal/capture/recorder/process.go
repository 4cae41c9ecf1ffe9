package recorder

import (
	"bytes"
	"maps"
	"os"
	"slices"

	"github.com/weft/weft/internal/capture/goprobe"
	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/capture/ring"
	"github.com/weft/weft/internal/capture/sampler"
	"github.com/weft/weft/internal/capture/symbols"
	"github.com/weft/weft/internal/format/record"
)

// Process is a traced process, from its first event to its end.
type Process struct {
	recorder *Recorder
	number   uint32
	identity *definition
	exited   bool
	vanished bool
	outlives bool // the recording

	control   *ring.Reader // carries definitions and the heartbeat; nil if there is no probe
	lanes     []*lane
	own       track // track 0
	lastTrack uint32

	definitions map[uint32]*definition
	modules     map[uint32]*symbols.Module
	adopted     []*symbols.Module        // those with open files, the oldest first
	used        map[uint32]struct{}      // since the last flush
	active      bool                     // has blocks since then
	defined     map[*definition]struct{} // in the current generation
	isWritten   bool

	// These are for a recorder that has a sampler.
	seen         *sampler.Process // may be nil
	samples      *sampler.Track
	sampledUntil int64
	hasStarted   bool         // a track
	firstTime    int64        // when it did
	starts       []trackStart // that seen has yet to be told of
	hasThreads   bool         // its tracks are those of threads
	isTakenOver  bool         // by a probe's Process
}

// AddProcess starts to record a process, given its [job.Greeting] and its ring of definitions.
func (r *Recorder) AddProcess(pid int, greeting string, control *ring.Reader) *Process {
	name, place := job.ParseGreeting(greeting)
	p := r.addProcess(pid, name, place)
	p.control = control
	if r.outside != nil {
		r.outside.Follow(pid)
	}
	return p
}

func (r *Recorder) addProcess(pid int, name string, place job.Place) *Process {
	r.lastProcess++
	p := &Process{
		recorder: r, number: r.lastProcess,
		identity:    &definition{kind: record.Process, id: uint32(pid), text: name + "\x00" + place.Host, place: &place},
		definitions: make(map[uint32]*definition),
		modules:     make(map[uint32]*symbols.Module),
		used:        make(map[uint32]struct{}),
		defined:     make(map[*definition]struct{}),
	}
	p.own.process = p
	r.processes = append(r.processes, p)
	return p
}

// AddRing starts to drain a ring of events.
func (p *Process) AddRing(r *ring.Reader) {
	l := &lane{ring: r, track: track{process: p}}
	l.encoder.Uses = func(id uint32) { p.used[id] = struct{}{} }
	l.encoder.Alloc = p.recorder.alloc
	l.encoder.NotInRuns = goprobe.Reading // which is no event
	p.lanes = append(p.lanes, l)
}

// maxModuleFiles is how many a process has open here. No probe says when a module is unloaded.
const maxModuleFiles = 256

// AddModuleFile takes over the file of a module that the probe has defined. The modules
// that came long before are then read by their paths.
func (p *Process) AddModuleFile(id uint32, file *os.File) {
	p.module(id).Adopt(file)
	if p.adopted = append(p.adopted, p.module(id)); len(p.adopted) > maxModuleFiles {
		g := p.recorder.current
		g.retired, p.adopted = append(g.retired, p.adopted[0]), p.adopted[1:]
	}
}

// module allows for the file and the definition to arrive in either order.
func (p *Process) module(id uint32) *symbols.Module {
	if p.modules[id] == nil {
		p.modules[id] = new(symbols.Module)
	}
	return p.modules[id]
}

// Exited says that the process writes no more. The next pass finishes it.
func (p *Process) Exited() { p.exited = true }

// Vanished is like Exited for a process that went at some time since the last
// pass. It is taken to have lasted only as long as it is known to have.
func (p *Process) Vanished() { p.exited, p.vanished = true, true }

func (p *Process) drain() (backlog bool) {
	if !p.hasProbe() {
		return false
	}
	// Heads are read first: what they cover was defined before they moved.
	for _, l := range p.lanes {
		l.lostBefore = l.ring.Lost()
		l.intact = l.ring.Snapshot()
	}
	p.readDefinitions()
	for i, l := range p.lanes {
		backlog = l.drain() || backlog
		if i%16 == 15 {
			p.recorder.keepAlive()
		}
	}
	p.own.markLost(p.control.Lost())
	return backlog
}

func (p *Process) readDefinitions() {
	if !p.control.Snapshot() {
		return // records that needed these are named as unknown
	}
	defer p.control.Publish()
	for {
		var r record.Record
		_, size, status := p.control.Peek(&r)
		if status != ring.OK {
			p.control.Skip()
			return
		}
		switch id := uint32(r.Arg(0)); r.Kind() {
		case record.String:
			p.definitions[id] = &definition{kind: record.String, id: id, text: string(r.Blob)}
		case record.Module:
			path, buildID, _ := bytes.Cut(r.Blob, []byte{0})
			p.module(id).Describe(string(path), buildID)
		case record.Address:
			p.definitions[id] = &definition{
				kind: record.Site, id: id, module: p.modules[uint32(r.Arg(1))], offset: r.Arg(2), caller: r.Arg(3) == 1,
			}
		}
		p.control.Consume(size)
	}
}

// flush moves what p has gathered, and all that it refers to, into the current
// generation.
func (p *Process) flush() {
	for _, l := range p.lanes {
		l.finishBlock()
	}
	p.own.finishBlock()
	if !p.active {
		return
	}
	set := definitionSet{process: p.number}
	define := func(d *definition) {
		if _, isDefined := p.defined[d]; d != nil && !isDefined {
			set.items = append(set.items, d)
			p.defined[d] = struct{}{}
		}
	}
	define(p.identity)
	for _, id := range slices.Sorted(maps.Keys(p.used)) {
		define(p.definitions[id])
	}
	if g := p.recorder.current; len(set.items) > 0 {
		g.definitions = append(g.definitions, set)
	}
	clear(p.used)
	p.active = false
	p.isWritten = true
}

func (p *Process) finish() {
	p.leave()
	if !p.hasProbe() {
		p.finishSampled()
		return
	}
	end := p.recorder.now()
	if p.vanished {
		end = max(p.recorder.scale.Nanos(0), p.sampledUntil)
	}
	for _, l := range p.lanes {
		end = max(end, l.encoder.Last())
		l.ring.Close()
	}
	p.control.Beat(ring.Closed)
	p.control.Close()
	if p.outlives {
		p.own.mark(record.ProcessEnd, end, 1)
	} else {
		p.own.mark(record.ProcessEnd, end)
	}
	p.flush()
	g := p.recorder.current
	g.retired = slices.AppendSeq(g.retired, maps.Values(p.modules))
}
