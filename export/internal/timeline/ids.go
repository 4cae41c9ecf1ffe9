package timeline

import (
	"fmt"

	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/stream"
)

// Process is a process as a viewer shows it.
type Process struct {
	// PID is its own, unless an earlier process, or a thread, may have that.
	PID int
	// Key is unique among the processes and lanes of all parts.
	Key  uint64
	Name string

	identity  stream.Process
	described bool
	rank      *rank // nil unless it passes messages
}

// firstMadeUpID is above every PID that Linux gives.
const firstMadeUpID = 10_000_000

// keyBits is how much of a key, or of the ID of a flow, is left for the numbers within a part.
// With a million parts, JavaScript still reads them exactly.
const keyBits = 33

// ids gives out the numbers of processes and lanes. A PID or a thread's ID has too few bits to hold
// the number of a part, so those of a part change when it is merged. Its keys do not.
type ids struct {
	firstKey uint64
	lastID   int
	pids     map[int]bool
	home     string // the host of the first process
}

func newIDs(part int) ids {
	return ids{firstKey: uint64(part) << keyBits, lastID: firstMadeUpID, pids: make(map[int]bool)}
}

func (i *ids) newID() int {
	i.lastID++
	return i.lastID
}

func (i *ids) keyOf(id int) uint64 { return i.firstKey + uint64(id) }

// identify gives a process its PID and its name.
func (i *ids) identify(p *Process) {
	of := &p.identity
	if len(i.pids) == 0 {
		i.home = of.Host
	}
	p.Name = safetext.Valid(of.Name)
	if of.Ranked {
		p.Name = fmt.Sprintf("rank %d: %s", of.Rank, p.Name)
	}
	if of.Host != "" && (of.Ranked || of.Host != i.home) {
		p.Name += " on " + safetext.Valid(of.Host)
	}
	p.PID = of.PID
	if i.pids[p.PID] || p.PID <= 0 || p.PID > firstMadeUpID {
		p.PID = i.newID()
		p.Name += fmt.Sprintf(" (pid %d)", of.PID)
	}
	i.pids[p.PID] = true
}
