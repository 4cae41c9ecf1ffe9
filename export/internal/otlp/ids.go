package otlp

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/weft/weft/internal/recent"
	"github.com/weft/weft/stream"
)

type traceID [16]byte

// process makes up IDs. They depend only on its own file: not on the others, the selection or the machine.
type process struct {
	identity *stream.Process
	seed     [sha256.Size]byte
	count    uint64 // of its spans and instants so far, shown or not
	// resource is the latest that otelweft recorded, as JSON.
	resource string
}

// processes has those that have raised events.
type processes struct {
	byIdentity map[*stream.Process]*process
	// namesakes counts those that look the same, as a program does that executes itself.
	namesakes map[string]int
}

func (ps *processes) of(identity *stream.Process) *process {
	if known := ps.byIdentity[identity]; known != nil {
		return known
	}
	if ps.byIdentity == nil {
		ps.byIdentity, ps.namesakes = make(map[*stream.Process]*process), make(map[string]int)
	}
	recorded := identity.Origin.Add(identity.RecordedFrom).UnixNano()
	name := fmt.Sprintf("%q %q %d %d %d", identity.Host, identity.Name, identity.PID, identity.Rank, recorded)
	p := &process{identity: identity, seed: sha256.Sum256(fmt.Append(nil, name, " ", ps.namesakes[name]))}
	ps.namesakes[name]++
	ps.byIdentity[identity] = p
	return p
}

// The numbers that are derived for one span.
const (
	ofSpan = iota
	ofTraceHigh
	ofTraceLow
)

// derive returns a number for the latest span or instant. It is never 0, which OTLP takes for no ID.
func (p *process) derive(which byte) uint64 {
	var room [sha256.Size + 9]byte
	input := append(append(room[:0], p.seed[:]...), which)
	return max(xxhash.Sum64(binary.LittleEndian.AppendUint64(input, p.count)), 1)
}

func (p *process) deriveTraceID() (id traceID) {
	binary.BigEndian.PutUint64(id[:8], p.derive(ofTraceHigh))
	binary.BigEndian.PutUint64(id[8:], p.derive(ofTraceLow))
	return id
}

type nodeKey struct {
	process *process
	id      uint64
}

// index finds spans by the IDs that notifications have: all that are open, and those that ended lately.
type index struct {
	open  map[nodeKey]*node
	ended recent.Table[*process, *node]
}

func newIndex() index { return index{open: make(map[nodeKey]*node)} }

func (x *index) find(key nodeKey) *node {
	if n := x.open[key]; n != nil {
		return n
	}
	n, isKnown := x.ended.Find(key.process, key.id)
	if isKnown { // one that goes on having children stays
		x.ended.Add(key.process, key.id, n)
	}
	return n
}

func (x *index) begin(key nodeKey, n *node) {
	if key.id != 0 {
		x.open[key] = n
	}
}

func (x *index) end(key nodeKey, n *node) {
	if x.open[key] == n { // spans of several types may share an ID
		delete(x.open, key)
	}
	x.remember(key, n)
}

func (x *index) remember(key nodeKey, n *node) {
	if key.id != 0 {
		x.ended.Add(key.process, key.id, n)
	}
}
