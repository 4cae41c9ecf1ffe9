package recorder

import (
	"io"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
)

// head stores generations until the next would pass the limit on size. It keeps room
// to say so twice: at once, in case the recorder is killed, and with a count at the end.
type head struct {
	out    io.Writer
	limits Limits
	size   int64
	next   generation // the place of what is written next, with no content
	full   bool
	missed uint64 // events
}

// endRoom is enough for two generations that have only an Exit and a Stopped.
const endRoom = 384

func (h *head) add(g *generation, data []byte) error {
	final, room := g.seal == tracefile.FinalSeal, h.limits.Size-h.size
	spare := endRoom + min(h.limits.Size/sizeParts, 4<<10) // and for late notes
	if !h.full && (int64(len(data)) <= room-spare || final && int64(len(data)) <= room) {
		h.pass(g)
		return h.write(data)
	}
	wasFull := h.full
	if h.full, h.missed = true, h.missed+g.events; !wasFull {
		h.limits.Full()
	}
	stopped := &definition{kind: record.Stopped, args: []uint64{uint64(h.limits.Size)}}
	switch {
	case final:
		stopped.args = append(stopped.args, h.missed)
		return h.end(g.seal, append([]*definition{stopped}, g.own...), room)
	case !wasFull:
		return h.end(tracefile.Seal, []*definition{stopped}, room)
	default:
		return nil
	}
}

// pass moves next to the place after g.
func (h *head) pass(g *generation) {
	if g.seal == noSeal {
		h.next = generation{number: g.number, first: g.first, last: g.last, earlier: g.unsealed}
	} else {
		h.next = generation{number: g.number + 1, first: g.last, last: g.last}
	}
}

func (h *head) write(data []byte) error {
	h.size += int64(len(data))
	_, err := h.out.Write(data)
	return err
}

// end writes a seal, after as many of the first definitions as fit.
func (h *head) end(seal tracefile.BlockType, own []*definition, room int64) error {
	g := h.next
	g.seal, g.own = seal, own
	data := fitted(g, room)
	h.pass(&g)
	return h.write(data)
}

// fitted returns the bytes of a generation with no records, less the last definitions if need be.
func fitted(g generation, room int64) []byte {
	for ; ; g.own = g.own[:len(g.own)-1] {
		if data := g.append(nil); int64(len(data)) <= room {
			return data
		}
	}
}
