package kokkos

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

// block takes an allocation or a release. Kokkos says the same of both, so one
// whose partner is not in the trace needs no special care.
func (t *thread) block(r *record.Record) {
	at, id := t.place(r), t.NewID()
	t.attrs = append(t.attrs[:0], stream.KeySpace.String(t.text(r.Arg(0))), stream.KeyAddress.Uint(r.Arg(1)), stream.KeyBytes.Uint(r.Arg(2)))
	if at.scratch {
		t.attrs = append(t.attrs, stream.KeyScratch.Bool(true))
	}
	t.track.Notify(at.point, id, 0, adapter.Signalled, t.attrs...)
	t.track.Notify(at.point.End(), id, 0, adapter.Signalled, t.attrs...)
}

func (t *thread) beginCopy(r *record.Record) {
	src := t.text(r.Arg(0))
	t.attrs = append(t.attrs[:0],
		stream.KeySrcLabel.String(src), stream.KeyDstLabel.String(t.text(uint64(r.Site()))),
		stream.KeySrcSpace.String(t.text(r.Arg(2))), stream.KeyDstSpace.String(t.text(r.Arg(1))),
		stream.KeySrcAddress.Uint(r.Arg(4)), stream.KeyDstAddress.Uint(r.Arg(3)), stream.KeyBytes.Uint(r.Arg(5)))
	if src == "Scalar" || src == "(none)" { // Kokkos's labels for a value, without and with an execution space
		t.attrs = append(t.attrs, KeyFill.Bool(true))
	}
	t.attrs = t.appendTiming(t.attrs, r.Arg(6), "copies")
	t.begin(t.ownKey(copyBegin), t.copyPoint(r), t.attrs...)
}
