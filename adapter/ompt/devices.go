package ompt

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/adapter"
	"github.com/weft/weft/internal/record"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// devices is what a process knows of its devices.
type devices struct {
	allocations map[deviceAddress]uint64 // their sizes
	host        int64                    // its number among the devices, or -1 until that is known
	traced      bool
	// Operations whose records from a device are still to come, by the runtime's
	// ID. Not all get one, so the older half is forgotten when the newer is full.
	awaited, older map[uint64]operation
	lanes          map[uint64][]time.Duration // by device, until when each is busy
}

// operation is the host's span for something that a device does.
type operation struct {
	at *place
	id uint64
}

const (
	maxAwaited = 1 << 16

	// Lane L of device D is the track (D+1)*lanesPerDevice + L.
	lanesPerDevice = 1_000_000
)

func newDevices() devices {
	return devices{
		host: -1, allocations: make(map[deviceAddress]uint64), awaited: make(map[uint64]operation), lanes: make(map[uint64][]time.Duration),
	}
}

func (d *devices) expect(opID uint64, op operation) {
	if len(d.awaited) >= maxAwaited {
		d.awaited, d.older = make(map[uint64]operation), d.awaited
	}
	d.awaited[opID] = op
}

func (t *thread) device(number uint64) (*place, metadata.Attr) {
	return t.name(deviceName(int64(number))), KeyDevice.Int(int64(number))
}

func (t *thread) deviceLife(r *record.Record) {
	switch r.Kind() {
	case deviceInitialize:
		at, device := t.device(r.Arg(1))
		t.traced = t.traced || r.Arg(2) != 0
		t.instant(deviceInitializeInstant, at, device, t.text(r), KeyTraced.Bool(r.Arg(2) != 0))
	case deviceLoad:
		at, device := t.device(r.Arg(1))
		t.instant(deviceLoadInstant, at, device, t.text(r), KeyModuleID.Uint(r.Arg(2)), stream.KeyBytes.Uint(r.Arg(3)),
			KeyOffset.Int(int64(r.Arg(4))), stream.KeySrcAddress.Uint(r.Arg(5)), stream.KeyDstAddress.Uint(r.Arg(6)))
	case deviceUnload:
		at, device := t.device(r.Arg(0))
		t.instant(deviceUnloadInstant, at, device, KeyModuleID.Uint(r.Arg(1)))
	case deviceFinalize:
		at, device := t.device(r.Arg(0))
		t.instant(deviceFinalizeInstant, at, device)
	}
}

func (t *thread) deviceTrace(r *record.Record) {
	at, device := t.device(r.Arg(0))
	target := KeyTargetID.Uint(r.Arg(3))
	switch r.Kind() {
	case bufferRequest:
		t.instant(bufferRequestInstant, at, device, stream.KeyBytes.Uint(r.Arg(1)))
	case bufferComplete:
		t.instant(bufferCompleteInstant, at, device, stream.KeyBytes.Uint(r.Arg(1)))
	case bufferFree:
		t.instant(bufferFreeInstant, at, device)
	case deviceTarget:
		t.onDevice(r, deviceTargetInstant, operation{at: at}, device, target, constructs.attr(r.Arg(4)), endpoints.attr(r.Arg(5)))
	case deviceKernel:
		t.onDevice(r, kernelSpan, t.cause(r.Arg(4), at), device, target, KeyOpID.Uint(r.Arg(4)),
			KeyRequested.Int(int64(r.Arg(5))), KeyGranted.Int(int64(r.Arg(6))))
	case deviceDataOp:
		c, op := deviceOpSpan, readDataOp(r, 4)
		if dataOps.class(op.kind) == transferSpan {
			c = deviceTransferSpan
		}
		t.onDevice(r, c, t.cause(op.id, at), append(t.describe(op), device, target)...)
	}
}

func (d *devices) cause(opID uint64, otherwise *place) operation {
	for _, operations := range []map[uint64]operation{d.awaited, d.older} {
		if op, ok := operations[opID]; ok {
			delete(operations, opID)
			return op
		}
	}
	return operation{at: otherwise}
}

// onDevice replays a record at the time at which it happened. It goes on the first
// lane of its device that is free by then, which keeps each lane in order even
// though records overlap and arrive in any order.
func (t *thread) onDevice(r *record.Record, c class, cause operation, attrs ...metadata.Attr) {
	device, arrived := r.Arg(0), t.Now
	age := min(r.Arg(1), uint64(arrived))
	begin := arrived - time.Duration(age)
	end, certainty := arrived-time.Duration(min(r.Arg(1)-min(r.Arg(2), r.Arg(1)), age)), adapter.Signalled
	if t.Resumed && age < r.Arg(1) { // it began before the trace
		certainty = adapter.Truncated
	}
	lane := slices.IndexFunc(t.lanes[device], func(busy time.Duration) bool { return busy <= begin })
	if lane < 0 {
		adapter.Lanes.Admit(len(t.lanes[device]))
		lane, t.lanes[device] = len(t.lanes[device]), append(t.lanes[device], 0)
	}
	t.lanes[device][lane] = end

	track := adapter.Track{Process: t.Process, Track: stream.Track{
		Process: t.Identity, ID: (device+1)*lanesPerDevice + uint64(lane), Kind: stream.DeviceTrack,
	}}
	point, id := t.point(c, cause.at), t.NewID()
	t.Now = begin
	track.Notify(point, id, cause.id, certainty, attrs...)
	if t.Now = end; point.End() != nil {
		track.Notify(point.End(), id, 0, adapter.Signalled)
	}
	t.Now = arrived
}
