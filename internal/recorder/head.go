package recorder

import (
	"io"

	"github.com/weft/weft/internal/record"
	"github.com/weft/weft/internal/tracefile"
)

// head stores generations until the next would pass the limit on size. It keeps room
// to say so twice: at once, in case the recorder is killed, and with a count at the end.
type head struct {
	out    io.Writer
	limits Limits
	size   int64
	next   uint32 // the number of the next generation in the file
	end    int64  // of the last one
	full   bool
	missed uint64 // events
}

// endRoom is enough for two generations that have only an Exit and a Stopped.
const endRoom = 384

func (h *head) add(g *generation, data []byte) error {
	final, room := g.seal == tracefile.FinalSeal, h.limits.Size-h.size
	spare := endRoom + min(h.limits.Size/sizeParts, 4<<10) // and for late notes
	if !h.full && (int64(len(data)) <= room-spare || final && int64(len(data)) <= room) {
		h.end = g.last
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
		return h.write(ending(g.seal, h.next, h.end, append([]*definition{stopped}, g.own...), room))
	case !wasFull:
		return h.write(ending(g.seal, h.next, h.end, []*definition{stopped}, room))
	default:
		return nil
	}
}

func (h *head) write(data []byte) error {
	h.size, h.next = h.size+int64(len(data)), h.next+1
	_, err := h.out.Write(data)
	return err
}

// ending returns a generation with no records, and as many of the first definitions as fit.
func ending(seal tracefile.BlockType, number uint32, at int64, own []*definition, room int64) []byte {
	for g := (generation{number: number, first: at, last: at, seal: seal, own: own}); ; g.own = g.own[:len(g.own)-1] {
		if data := g.append(nil, nil); int64(len(data)) <= room {
			return data
		}
	}
}
