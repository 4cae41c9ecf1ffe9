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
	h, window := &e.holds[slot], &r.log.Window
	w := timeline.Wait{
		Of: r.log.Process, For: h.by.log.Process, Kind: kindNames[h.kind], Row: longest.site.row,
		Begin: window.Next(e.begin), End: window.Last(r.now), From: window.Next(e.begin), Until: window.Last(h.until), Waited: waited,
	}
	if slot == 1 {
		w.From = window.Next(e.heldUntil(e.begin))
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
	window := &of.log.Window
	end = window.Hold(end)
	for s := range window.Clock.Between(end-length, end) {
		t.drawn.Path.Add(stream.Track{Process: of.log.Process}, s.From, s.To)
	}
}
