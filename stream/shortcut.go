package stream

import (
	"github.com/weft/weft/internal/capture/sched"
	"github.com/weft/weft/internal/shortcut"
	"github.com/weft/weft/metadata"
)

func init() {
	shortcut.OfStream = shortcut.Paths[Stream, Origin, Point]{NotifyEvent: notifyEvent, Begin: begin}
}

// notifyEvent needs o to have a payload.
func notifyEvent(s *Stream, o Origin, id, instance, parent uint64) {
	p := s.firstPoint(o.Payload)
	if p == nil || p.origin != o {
		p = s.Point(o)
	}
	r := p.route.Load()
	if r == nil {
		return
	}
	var d *detail
	if r.onlyHandler != nil {
		d = takeSpare(sched.Pin())
		sched.Unpin()
	}
	if d == nil {
		p.Notify(id, parent, KeyInstance.Uint(instance))
		return
	}
	d.Parent = parent
	d.Attrs = d.Attrs[:1]
	d.Attrs[0].Key, d.Attrs[0].Value = KeyInstance, metadata.UintValue(instance)
	returned := false
	defer func() { // as in listener.call, which would cost a call more
		d.giveBackSpare()
		if !returned {
			r.listeners[0].survive(recover())
		}
	}()
	r.onlyHandler.Notify(Notification{point: p, detail: &d.Occurrence, id: id, time: r.stamp()})
	returned = true
}

func begin(p *Point) uint64 {
	if r := p.route.Load(); r != nil && r.onlySite != nil {
		return r.onlySite.Begin()
	}
	id := sched.NewID()
	p.Notify(id, 0)
	return id
}
