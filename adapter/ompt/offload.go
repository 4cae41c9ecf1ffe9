package ompt

import (
	"strconv"
	"strings"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// offload takes the host's side of offloading. An operation belongs to the target
// that is open around it, since the older callbacks' IDs cannot be relied on.
func (t *thread) offload(r *record.Record) {
	switch r.Kind() {
	case targetBegin:
		t.begin(targetSpan, t.construct(r), 0, adapter.Signalled,
			constructs.attr(r.Arg(1)), KeyDevice.Int(int64(r.Arg(2))), KeyTargetID.Uint(r.Arg(0)))
		t.targetID = r.Arg(0)
		t.expect(operationKey{t.targetID, beginEndpoint}, operation{time: t.Now})
	case targetEnd:
		t.expect(operationKey{t.targetID, endEndpoint}, operation{time: t.Now})
		t.endInnermost(targetSpan, adapter.Signalled)
	case dataOpBegin:
		c, op := dataOps.class(r.Arg(1)), readDataOp(r, 0)
		if c == deleteSpan { // the runtime gives no size
			op.bytes = max(op.bytes, t.allocations[op.src])
			delete(t.allocations, op.src)
		}
		attrs := t.describe(op)
		if c == transferSpan && strings.HasSuffix(dataOps.attr(op.kind).Value.String(), "_async") {
			attrs = append(attrs, stream.KeyLaunchOnly.Bool(true))
		}
		t.beginOperation(c, t.construct(r), op.id, attrs...)
	case dataOpEnd:
		c, dst := dataOps.class(r.Arg(1)), deviceAddress{r.Arg(2), int64(r.Arg(3))}
		attrs := []metadata.Attr{stream.KeyDstAddress.Uint(dst.address)}
		if c == allocSpan && dst.address != 0 { // it is known only now
			t.allocations[dst] = r.Arg(4)
			attrs = append(attrs, stream.KeySpace.String(deviceName(dst.device)), stream.KeyAddress.Uint(dst.address), stream.KeyBytes.Uint(r.Arg(4)))
		}
		t.endInnermostWith(c, endCertainty(r), attrs...)
	case submitBegin:
		t.beginOperation(submitSpan, t.orEnclosing(nil), r.Arg(0), KeyOpID.Uint(r.Arg(0)), KeyRequested.Int(int64(r.Arg(1))))
	case submitEnd:
		t.endInnermost(submitSpan, endCertainty(r))
	case targetMap:
		t.instant(mapInstant, t.construct(r), stream.KeySrcAddress.Uint(r.Arg(0)), stream.KeyDstAddress.Uint(r.Arg(1)),
			stream.KeyBytes.Uint(r.Arg(2)), KeyFlags.Uint(r.Arg(3)))
	}
}

// endCertainty tells a real end from that of a callback that has no duration.
func endCertainty(r *record.Record) adapter.Certainty {
	if r.Arg(0) != 0 {
		return adapter.Inferred
	}
	return adapter.Signalled
}

func (t *thread) beginOperation(c class, at *place, opID uint64, attrs ...metadata.Attr) {
	var parent uint64
	if i := t.find(targetSpan); i >= 0 {
		parent = t.open[i].id
	}
	s := t.begin(c, at, parent, adapter.Signalled, attrs...)
	t.expect(operationKey{id: opID}, operation{at, s.id, t.Now})
}

type deviceAddress struct {
	address uint64
	device  int64
}

type dataOp struct {
	id, kind, bytes uint64
	src, dst        deviceAddress
}

func readDataOp(r *record.Record, at int) dataOp {
	return dataOp{
		id: r.Arg(at), kind: r.Arg(at + 1), bytes: r.Arg(at + 6),
		src: deviceAddress{r.Arg(at + 2), int64(r.Arg(at + 3))}, dst: deviceAddress{r.Arg(at + 4), int64(r.Arg(at + 5))},
	}
}

// describe returns the attributes of an operation: OpenMP's own, then the common ones.
func (d *devices) describe(op dataOp) []metadata.Attr {
	kind := dataOps.attr(op.kind)
	attrs := []metadata.Attr{
		kind, stream.KeyBytes.Uint(op.bytes), KeyOpID.Uint(op.id),
		KeySrcDevice.Int(op.src.device), stream.KeySrcAddress.Uint(op.src.address),
		KeyDstDevice.Int(op.dst.device), stream.KeyDstAddress.Uint(op.dst.address),
	}
	switch strings.TrimSuffix(kind.Value.String(), "_async") { // the host has a device's number, which only these give away
	case "transfer_to_device":
		d.host = op.src.device
	case "transfer_from_device":
		d.host = op.dst.device
	}
	switch dataOps.class(op.kind) {
	case allocSpan:
		attrs = append(attrs, stream.KeySpace.String(deviceName(op.dst.device)))
	case deleteSpan:
		attrs = append(attrs, stream.KeySpace.String(deviceName(op.src.device)), stream.KeyAddress.Uint(op.src.address))
	case transferSpan:
		attrs = append(attrs, stream.KeySrcSpace.String(d.space(op.src.device)), stream.KeyDstSpace.String(d.space(op.dst.device)))
	}
	return attrs
}

// space names one end of a transfer.
func (d *devices) space(device int64) string {
	if device < 0 || device == d.host {
		return "host"
	}
	return deviceName(device)
}

func deviceName(device int64) string { return "device " + strconv.FormatInt(device, 10) }
