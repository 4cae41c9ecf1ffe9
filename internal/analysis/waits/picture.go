package waits

// What the timeline is told, if there is one.

import (
	"time"

	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/timeline"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

func (m *matcher) drawMessage(send, receive *end) {
	if !receive.target().exists() {
		return
	}
	m.sums.drawn.AddMessage(timeline.Message{
		From: m.job.logs[send.sender].Process, To: m.job.logs[send.receiver].Process,
		Sent: send.Start.Time, Awaited: receive.In.Begin, Received: receive.In.End, Bytes: send.Bytes,
	})
}

// drawWait takes the hold of an episode that has just ended.
func (r *rank) drawWait(e *episode, slot int, shares []share) {
	longest := &e.parts[0]
	for i := range e.parts {
		if e.parts[i].waited[slot].counted > longest.waited[slot].counted {
			longest = &e.parts[i]
		}
	}
	waited := longest.waited[slot].counted
	if !longest.isSelected || waited == 0 {
		return
	}
	h, within := &e.holds[slot], r.replay.window
	w := timeline.Wait{
		Of: r.log.Process, For: h.by.log.Process, Kind: kindNames[h.kind], Row: longest.site.row,
		Begin: within.hold(e.begin), End: within.hold(r.now), From: within.hold(e.begin), Until: within.hold(h.until), Waited: waited,
	}
	if slot == 1 {
		w.From = within.hold(e.heldUntil(e.begin))
	}
	var root share
	for _, s := range shares {
		if s.cause == startup {
			w.Waited -= time.Duration(s.weight * float64(waited))
		}
		if s.weight > root.weight {
			root = s
		}
	}
	if root.cause >= firstCause {
		w.Root = r.replay.drawnDoing(root.cause)
	}
	r.replay.drawn.AddWait(w)
}

func (t *totals) drawnDoing(id causeID) *model.Doing {
	if t.drawnDoings[id] == nil {
		w := writer{t, make(map[*rows.Row]*model.Construct)}
		t.drawnDoings[id] = new(w.doing(t.causes.all[id]))
	}
	return t.drawnDoings[id]
}

// drawPiece takes one of the critical path, which has so much time in the window.
func (t *totals) drawPiece(of *rank, end, length time.Duration) {
	end = t.window.hold(end)
	t.drawn.Path.Add(stream.Track{Process: of.log.Process}, end-length, end)
}

// hold returns the nearest time that is in the window.
func (w window) hold(at time.Duration) time.Duration { return min(max(at, w.from), w.to) }
