//go:build linux

package export_test

// A strict reader of the archives that weft writes, so that most tests need no other tool.
// otf2_library_test.go holds it, and the writer, against the OTF2 library.

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

const undefined = math.MaxUint64

type cursor []byte

func (c *cursor) take(n int) []byte {
	taken := (*c)[:n]
	*c = (*c)[n:]
	return taken
}

func (c *cursor) fixed(n int) uint64 {
	var digits [8]byte
	copy(digits[:], c.take(n))
	return binary.LittleEndian.Uint64(digits[:])
}

func (c *cursor) number() uint64 {
	if length := c.fixed(1); length != 0xff {
		return c.fixed(int(length))
	}
	return undefined
}

func (c *cursor) text() string {
	text := string(c.take(bytes.IndexByte(*c, 0)))
	c.take(1)
	return text
}

// content takes what follows the type of a record that has a length.
func (c *cursor) content() cursor {
	length := c.fixed(1)
	if length == 0xff {
		length = c.fixed(8)
	}
	return c.take(int(length))
}

// numbers takes a byte for each b of the layout, and a number for each n.
func (c *cursor) numbers(layout string) (all []uint64) {
	for _, kind := range layout {
		if kind == 'b' {
			all = append(all, c.fixed(1))
		} else {
			all = append(all, c.number())
		}
	}
	return all
}

type otf2Archive struct {
	t          require.TestingT
	dir        string
	notes      []string
	properties map[string]string
	first      uint64
	last       uint64

	strings, hosts, processes, sites []string
	regions                          []otf2Region
	attributes                       []string
	groups                           [][]*otf2Location // nil for that of self
	comms                            []otf2Comm
	locations                        []*otf2Location
	byID                             map[uint64]*otf2Location
	ofParadigm                       map[uint64][]*otf2Location
}

type otf2Region struct {
	name, description, file string
	line, role, paradigm    uint64
}

type otf2Comm struct {
	name string
	a, b []*otf2Location
}

type otf2Location struct {
	id, count, kind, process uint64
	name                     string
	events                   []otf2Event
}

type otf2Event struct {
	time       uint64
	name       string
	args       []uint64
	attributes []string
}

// eventTypes has the names that otf2-print gives them. The oldest types have no length.
var eventTypes = map[uint64]struct {
	name, layout string
	isBare       bool
}{
	12: {"ENTER", "n", true}, 13: {"LEAVE", "n", true},
	14: {"MPI_SEND", "nnnn", false}, 15: {"MPI_ISEND", "nnnnn", false}, 16: {"MPI_ISEND_COMPLETE", "n", true},
	17: {"MPI_IRECV_REQUEST", "n", true}, 18: {"MPI_RECV", "nnnn", false}, 19: {"MPI_IRECV", "nnnnn", false},
	21: {"MPI_REQUEST_CANCELLED", "n", true}, 22: {"MPI_COLLECTIVE_BEGIN", "", false}, 23: {"MPI_COLLECTIVE_END", "bnnnn", false},
	53: {"THREAD_FORK", "bn", false}, 54: {"THREAD_JOIN", "b", false}, 55: {"THREAD_TEAM_BEGIN", "n", false}, 56: {"THREAD_TEAM_END", "n", false},
	68: {"CALLING_CONTEXT_SAMPLE", "nnn", false},
	83: {"PROGRAM_BEGIN", "nn", false}, 84: {"PROGRAM_END", "n", false},
	85: {"NON_BLOCKING_COLLECTIVE_REQUEST", "n", false}, 86: {"NON_BLOCKING_COLLECTIVE_COMPLETE", "bnnnnn", false},
}

// readOTF2 also requires all that any archive must keep to.
func readOTF2(t require.TestingT, dir string) *otf2Archive {
	a := &otf2Archive{t: t, dir: dir, properties: make(map[string]string), byID: make(map[uint64]*otf2Location), ofParadigm: make(map[uint64][]*otf2Location)}
	anchor := a.file("traces.otf2")
	require.Equal(t, "\x03BOTF2\x00\x03\x02\x03\x00\x00", string(anchor.take(12)))
	eventChunk, definitionChunk := anchor.fixed(8), anchor.fixed(8)
	anchor.take(2)
	locations, definitions := anchor.fixed(8), anchor.fixed(8)
	for range 3 {
		anchor.text()
	}
	for range anchor.fixed(4) {
		name := anchor.text()
		a.properties[strings.TrimPrefix(name, "OTF2::")] = anchor.text()
	}

	a.chunks("traces.def", definitionChunk, func(_, _ uint64, c *cursor) {
		for (*c)[0] > 2 {
			kind := c.fixed(1)
			a.define(kind, c.content())
			definitions--
		}
	})
	require.Zero(t, definitions)
	require.Len(t, a.locations, int(locations))
	names := make(map[string]bool)
	for _, l := range a.locations {
		require.False(t, names[l.name], l.name)
		names[l.name] = true
		require.Len(t, a.file(fmt.Sprint("traces/", l.id, ".def")), 20)
		a.readEvents(l, eventChunk)
		a.checkOrder(l)
	}
	return a
}

func (a *otf2Archive) file(name string) cursor {
	content, err := os.ReadFile(filepath.Join(a.dir, name))
	require.NoError(a.t, err)
	return content
}

// chunks has read take the records of each, with the numbers of its first and last event.
func (a *otf2Archive) chunks(name string, size uint64, read func(first, last uint64, records *cursor)) {
	for rest := a.file(name); len(rest) > 0; {
		chunk := cursor(rest.take(min(len(rest), int(size))))
		require.Equal(a.t, "\x03B", string(chunk.take(2)))
		read(chunk.fixed(8), chunk.fixed(8), &chunk)
		if len(rest) == 0 {
			require.Equal(a.t, cursor{2, 1}, chunk)
		} else {
			require.Empty(a.t, bytes.Trim(chunk, "\x00"))
		}
	}
}

// add requires that IDs count from 0.
func add[T any](a *otf2Archive, list *[]T, id uint64, item T) {
	if id != uint64(len(*list)) {
		require.Fail(a.t, "a definition is out of order", "%d: %v", id, item)
	}
	*list = append(*list, item)
}

// define panics if a definition refers to one that has not come yet.
func (a *otf2Archive) define(kind uint64, c cursor) {
	switch kind {
	case 5:
		n := c.numbers("nnnn")
		a.first, a.last = n[1], n[1]+n[2]
	case 10:
		add(a, &a.strings, c.number(), c.text())
	case 11:
		n := c.numbers("nnbn")
		add(a, &a.attributes, n[0], a.strings[n[1]])
	case 12:
		n := c.numbers("nnnn")
		add(a, &a.hosts, n[0], a.strings[n[1]])
	case 13:
		n := c.numbers("nnbnn")
		add(a, &a.processes, n[0], a.strings[n[1]]+" on "+a.hosts[n[3]])
	case 14:
		n := c.numbers("nnbnn")
		a.byID[n[0]] = &otf2Location{id: n[0], name: a.strings[n[1]], kind: n[2], count: n[3], process: n[4]}
		a.locations = append(a.locations, a.byID[n[0]])
	case 15:
		n := c.numbers("nnnbnnnnbbn")
		add(a, &a.regions, n[0], otf2Region{a.strings[n[1]], a.strings[n[2]], a.strings[n[4]], n[5], n[8], n[9]})
	case 18:
		a.defineGroup(c)
	case 22:
		n := c.numbers("nnnnn")
		add(a, &a.comms, n[0], otf2Comm{name: a.strings[n[1]], a: a.groups[n[2]]})
	case 33:
		n := c.numbers("nnn")
		add(a, &a.sites, n[0], fmt.Sprint(a.strings[n[1]], ":", n[2]))
	case 43:
		n := c.numbers("nnnnnn")
		add(a, &a.comms, n[0], otf2Comm{a.strings[n[1]], a.groups[n[2]], a.groups[n[3]]})
	}
}

func (a *otf2Archive) defineGroup(c cursor) {
	const allLocations = 4
	head := c.numbers("nnbn")
	members := c.numbers(strings.Repeat("n", int(head[3])))
	kind, paradigm := c.fixed(1), c.fixed(1)
	var locations []*otf2Location
	for _, member := range members {
		if kind == allLocations {
			locations = append(locations, a.byID[member])
		} else {
			locations = append(locations, a.ofParadigm[paradigm][member])
		}
	}
	require.NotContains(a.t, locations, (*otf2Location)(nil))
	if kind == allLocations {
		a.ofParadigm[paradigm] = locations
	}
	add(a, &a.groups, head[0], locations)
}

func (a *otf2Archive) readEvents(l *otf2Location, chunkSize uint64) {
	const timestamp, attributeList = 5, 6
	a.chunks(fmt.Sprint("traces/", l.id, ".evt"), chunkSize, func(first, last uint64, c *cursor) {
		require.EqualValues(a.t, len(l.events)+1, first)
		e := otf2Event{time: undefined} // each chunk must have its own
		for (*c)[0] > 2 {
			switch kind := c.fixed(1); kind {
			case timestamp:
				e.time = c.fixed(8)
			case attributeList:
				e.attributes = a.readAttributes(c.content())
			default:
				from := c
				if !eventTypes[kind].isBare {
					from = new(c.content())
				}
				e.name, e.args = eventTypes[kind].name, from.numbers(eventTypes[kind].layout)
				l.events = append(l.events, e)
				e.attributes = nil
			}
		}
		require.EqualValues(a.t, len(l.events), last)
	})
	require.Len(a.t, l.events, int(l.count))
}

func (a *otf2Archive) readAttributes(c cursor) (all []string) {
	for range c.number() {
		name, value := a.attributes[c.number()], ""
		switch kind := c.fixed(1); kind {
		case 1:
			value = fmt.Sprint(c.fixed(1) == 1)
		case 4:
			value = fmt.Sprint(c.number())
		case 8:
			value = fmt.Sprint(int64(c.number()))
		case 10:
			value = fmt.Sprint(math.Float64frombits(c.fixed(8)))
		case 11:
			value = a.strings[c.number()]
		case 20:
			name, value = "at", a.sites[c.number()]
		}
		all = append(all, name+"="+value)
	}
	return all
}

var endsOfEvents = map[string]string{
	"ENTER": "LEAVE", "THREAD_FORK": "THREAD_JOIN", "THREAD_TEAM_BEGIN": "THREAD_TEAM_END",
	"MPI_COLLECTIVE_BEGIN": "MPI_COLLECTIVE_END", "PROGRAM_BEGIN": "PROGRAM_END",
}

// checkOrder requires that time goes forward within the clock's range, and that all pairs nest.
func (a *otf2Archive) checkOrder(l *otf2Location) {
	var open []otf2Event
	now := a.first
	for _, e := range l.events {
		if e.time < now || e.time > a.last {
			require.Fail(a.t, "an event is out of order", "%s: %v", l.name, e)
		}
		now = e.time
		switch e.name {
		case "LEAVE", "THREAD_JOIN", "THREAD_TEAM_END", "MPI_COLLECTIVE_END", "PROGRAM_END":
			begin := open[len(open)-1]
			open = open[:len(open)-1]
			namesItsBegin := e.name == "LEAVE" || e.name == "THREAD_TEAM_END"
			if endsOfEvents[begin.name] != e.name || namesItsBegin && begin.args[0] != e.args[0] {
				require.Fail(a.t, "events do not nest", "%s: %v ends %v", l.name, e, begin)
			}
		default:
			if endsOfEvents[e.name] != "" {
				open = append(open, e)
			}
		}
	}
	require.Empty(a.t, open, l.name)
}
