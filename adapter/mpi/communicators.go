package mpi

import (
	"strconv"
	"strings"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
)

// commID returns the ID of the communicator that a string describes, or 0.
func (t *thread) commID(text uint64) uint64 {
	if id, known := t.comms.Lookup(uint32(text)); known {
		return id
	}
	return numberIn(t.commFields(text), fieldID)
}

// commFields returns nil if the string is no description.
func (t *thread) commFields(text uint64) []string {
	if fields := strings.Fields(t.Strings.Get(uint32(text))); len(fields) >= commFields {
		return fields
	}
	return nil
}

// describesCommunicator takes any string of a trace.
func describesCommunicator(text []byte) bool {
	if len(text) == 0 || text[0] < '1' || text[0] > '9' { // nearly all that are not
		return false
	}
	fields := strings.Fields(string(text))
	return len(fields) >= commFields && numberIn(fields, fieldID) != 0 && numberIn(fields, fieldWorldSize) != 0
}

func numberIn(fields []string, i int) uint64 {
	if fields == nil {
		return 0
	}
	n, _ := strconv.ParseUint(fields[i], 10, 64) // what is no number counts as 0
	return n
}

// useComm is commID inside a call. It defines the communicator at its first use.
func (t *thread) useComm(text uint64) uint64 {
	if id, known := t.comms.Lookup(uint32(text)); known || text == 0 {
		return id
	}
	fields := t.commFields(text)
	id := numberIn(fields, fieldID)
	if id == 0 {
		return 0
	}
	t.comms.Set(uint32(text), id)

	attrs := []metadata.Attr{
		KeyComm.Uint(id), KeyWorldRank.Int(int64(numberIn(fields, fieldWorldRank))), KeyWorldSize.Int(int64(numberIn(fields, fieldWorldSize))),
	}
	if job := numberIn(fields, fieldJob); job != 0 {
		attrs = append(attrs, KeyJob.Uint(job))
	}
	for i, key := range [...]metadata.Key{KeyMembers, KeyRemote, KeySources} {
		if list := fields[fieldMembers+i]; list != noRanks {
			attrs = append(attrs, key.String(list))
		}
	}
	t.latest = t.Now
	t.track.Notify(t.point(t.call.at, definedInstant), 0, t.call.id, adapter.Signalled, attrs...)
	return id
}

const noRanks = "-"
