package otf2

// The second pass, from the log of a process to the files of its locations.

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/weft/weft/export/internal/otf2/wire"
)

// The buffers of a process's locations share bufferBudget, but each has at least smallestBuffer.
const (
	bufferBudget   = 4 << 20
	smallestBuffer = 4 << 10
)

// lane is a location that is being written.
type lane struct {
	*wire.Events
	file     *file
	location *location
	open     []visit
	waiting  []entry // samples and scheduling
	context  uint32  // of its last sample

	beside *lane   // whose overlapping spans it takes, or nil
	free   []*lane // that are beside it, and have no span open
}

// visit is a span that has begun.
type visit struct {
	region uint32
	team   uint32 // wire.Undefined if it is in none
	isFork bool

	// collective ends with it, if inCollective.
	collective   wire.Collective
	inCollective bool
}

// transcriber writes one process.
type transcriber struct {
	*process
	folder  *folder
	catalog *catalog

	lanes   []*lane          // by the indexes of their locations
	aside   map[uint64]*lane // by the numbers of the spans that are open on them
	spans   uint64
	waiting int // in all lanes
	// unsent are the requests of sends that were left out, and that have not ended.
	unsent map[uint64]bool
}

func writeEvents(folder *folder, c *catalog, p *process) error {
	t := &transcriber{process: p, folder: folder, catalog: c, aside: make(map[uint64]*lane), unsent: make(map[uint64]bool)}
	var main *lane
	for _, l := range p.locations {
		if added := t.addLane(l); l.number == 0 {
			main = added
		}
	}
	if p.hasEvents { // readers take the program for the root of every call path
		main.At(p.first)
		main.mark(inferred)
		main.ProgramBegin(p.name)
	}
	if err := p.log.consume(t.transcribe); err != nil {
		return err
	}
	t.writeAllWaiting()
	for _, l := range t.lanes {
		for len(l.open) > 0 { // of a live program, which goes on
			l.At(p.last)
			t.leave(l, &entry{marks: truncated | inferred})
		}
	}
	if p.hasEvents {
		main.At(p.last)
		main.mark(inferred)
		main.ProgramEnd()
	}
	return t.close()
}

func (t *transcriber) fileOf(l *location, extension string) *file {
	return t.folder.create(filepath.Join(locationsName, fmt.Sprint(t.locationID(l), extension)))
}

func (t *transcriber) addLane(l *location) *lane {
	out := t.fileOf(l, ".evt")
	out.limit = min(max(bufferBudget/len(t.locations), smallestBuffer), defaultBuffer)
	added := &lane{Events: wire.NewEvents(out), file: out, location: l, context: wire.Undefined}
	t.lanes = append(t.lanes, added)
	return added
}

func (t *transcriber) close() error {
	for _, l := range t.lanes {
		l.location.events = l.Close()
		definitions := t.fileOf(l.location, ".def")
		wire.WriteNoLocalDefinitions(definitions)
		if err := cmp.Or(l.file.close(), definitions.close()); err != nil {
			return err
		}
	}
	return nil
}

func (t *transcriber) transcribe(log *os.File) error {
	reader := logReader{in: bufio.NewReaderSize(log, int(min(t.log.written, defaultBuffer)))}
	var e entry
	for reader.next(&e) {
		l := t.laneOf(&e)
		if e.op == opSample || e.op == opSighting {
			t.wait(l, &e)
			continue
		}
		t.writeWaiting(l, time.Duration(e.time))
		if !l.At(time.Duration(e.time)) {
			t.tally.delayed++
		}
		t.write(l, &e)
		if l.file.err != nil {
			return l.file.err
		}
	}
	return reader.err
}

// laneOf takes each entry once.
func (t *transcriber) laneOf(e *entry) *lane {
	own := t.lanes[t.logged[e.location]]
	if e.op != opEnter && e.op != opFork {
		return cmp.Or(t.aside[e.span], own)
	}
	t.spans++
	if e.hindsight != overlaps {
		return own
	}
	t.aside[t.spans] = t.laneBeside(own)
	return t.aside[t.spans]
}

func (t *transcriber) laneBeside(own *lane) *lane {
	if last := len(own.free) - 1; last >= 0 {
		free := own.free[last]
		own.free = own.free[:last]
		return free
	}
	count := uint64(len(t.locations))
	l := &location{index: count, number: count, track: own.location.track, name: own.location.name + ", overlapping,"}
	t.locations = append(t.locations, l)
	added := t.addLane(l)
	added.beside = own
	return added
}

func (t *transcriber) write(l *lane, e *entry) {
	switch e.op {
	case opEnter, opFork:
		t.enter(l, e)
	case opLeave:
		t.leave(l, e)
	case opSample:
		t.writeSample(l, e)
	case opInstant, opSighting: // OTF2 has none, so it is a visit that takes no time
		t.describe(l, e)
		l.Enter(t.regions[e.region])
		l.Leave(t.regions[e.region])
	default:
		t.writeMessage(l, e)
	}
}

func (t *transcriber) enter(l *lane, e *entry) {
	v := visit{region: t.regions[e.region], team: wire.Undefined}
	if e.hindsight >= firstTeam {
		v.team = t.firstTeam + uint32(e.hindsight-firstTeam)
		v.isFork = e.op == opFork
	}
	l.open = append(l.open, v)
	if v.isFork {
		t.describe(l, e)
		l.Fork(uint32(e.threads))
		return
	}
	if v.team != wire.Undefined {
		l.TeamBegin(v.team)
	}
	t.describe(l, e)
	l.Enter(v.region)
}

func (t *transcriber) leave(l *lane, e *entry) {
	v := l.open[len(l.open)-1]
	l.open = l.open[:len(l.open)-1]
	if v.inCollective {
		l.mark(e.marks)
		l.CollectiveEnd(v.collective)
	}
	t.describe(l, e)
	if v.isFork {
		l.Join()
		return
	}
	l.Leave(v.region)
	if v.team != wire.Undefined {
		l.TeamEnd(v.team)
	}
	if l.beside != nil {
		delete(t.aside, e.span)
		l.beside.free = append(l.beside.free, l)
	}
}

// describe gives the next event the attributes of an entry.
func (t *transcriber) describe(l *lane, e *entry) {
	if e.site != 0 {
		l.Attribute(siteAttribute, wire.TypeSourceLocation, uint64(t.sites[e.site-1]))
	}
	for _, v := range e.attributes {
		id := t.attributes[v.attribute]
		of := t.catalog.attributes.list[id].of
		if of == wire.TypeString {
			v.bits += uint64(t.firstText)
		}
		l.Attribute(id, of, v.bits)
	}
	l.mark(e.marks)
}

func (l *lane) mark(marks uint64) {
	if marks&truncated != 0 {
		l.Attribute(truncatedAttribute, wire.TypeUint8, 1)
	}
	if marks&inferred != 0 {
		l.Attribute(inferredAttribute, wire.TypeUint8, 1)
	}
}
