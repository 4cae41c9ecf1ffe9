package ompt

import (
	"math"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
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
	awaited, older map[operationKey]operation
	lanes          adapter.Devices
	holdsRecords   map[uint64]bool // by device: it has taken a buffer since it last delivered one
}

// operation is the host's side of something that a device does.
type operation struct {
	at   *place
	id   uint64 // of its span
	time time.Duration
}

// operationKey keeps the IDs of targets apart from those of the operations in them.
type operationKey struct {
	id       uint64
	endpoint uint64 // of a target, or else 0
}

// The values of ompt_scope_endpoint_t.
const beginEndpoint, endEndpoint = 1, 2

const (
	maxAwaited = 1 << 16

	// untimed is an age or a duration that the device did not give.
	untimed = math.MaxUint64
)

func newDevices() devices {
	return devices{host: -1, allocations: make(map[deviceAddress]uint64), awaited: make(map[operationKey]operation)}
}

// expect keeps the host's side of an operation until the device tells of its own.
func (p *process) expect(key operationKey, op operation) {
	if !p.traced {
		return
	}
	p.ReportsLate = true
	if len(p.awaited) >= maxAwaited {
		p.older = p.awaited
		p.awaited = make(map[operationKey]operation)
	}
	p.awaited[key] = op
}

func (t *thread) device(number uint64) (*place, metadata.Attr) {
	return t.name(deviceName(int64(number))), KeyDevice.Int(int64(number))
}

func (t *thread) deviceLife(r *record.Record) {
	switch r.Kind() {
	case deviceInitialize:
		at, device := t.device(r.Arg(1))
		traced := r.Arg(2) != 0
		if traced {
			t.traced = true
			t.ReportsLate = true
		}
		t.instant(deviceInitializeInstant, at, device, t.text(r), KeyTraced.Bool(traced))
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
	t.ReportsLate = true
	at, device := t.device(r.Arg(0))
	target := KeyTargetID.Uint(r.Arg(3))
	switch r.Kind() {
	case bufferRequest:
		t.awaitBuffer(r.Arg(0))
		t.instant(bufferRequestInstant, at, device, stream.KeyBytes.Uint(r.Arg(1)))
	case bufferComplete:
		delete(t.holdsRecords, r.Arg(0))
		t.instant(bufferCompleteInstant, at, device, stream.KeyBytes.Uint(r.Arg(1)))
	case bufferFree:
		t.instant(bufferFreeInstant, at, device)
	case deviceTarget:
		onHost := t.cause(operationKey{r.Arg(3), r.Arg(5)}, at)
		t.onDevice(r, deviceTargetInstant, operation{at: at, time: onHost.time}, device, target, constructs.attr(r.Arg(4)), endpoints.attr(r.Arg(5)))
	case deviceKernel:
		t.onDevice(r, kernelSpan, t.cause(operationKey{id: r.Arg(4)}, at), device, target, KeyOpID.Uint(r.Arg(4)),
			KeyRequested.Int(int64(r.Arg(5))), KeyGranted.Int(int64(r.Arg(6))))
	case deviceDataOp:
		c, op := deviceOpSpan, readDataOp(r, 4)
		if dataOps.class(op.kind) == transferSpan {
			c = deviceTransferSpan
		}
		t.onDevice(r, c, t.cause(operationKey{id: op.id}, at), append(t.describe(op), device, target)...)
	}
}

// awaitBuffer leaves a note if the device delivers nothing more.
func (p *process) awaitBuffer(device uint64) {
	if p.holdsRecords == nil {
		p.holdsRecords = make(map[uint64]bool)
		p.AtEnd = append(p.AtEnd, func() {
			if len(p.holdsRecords) > 0 {
				p.Note("a device of " + p.Identity.Name + " never delivered its last records, so its last kernels and transfers may be missing")
			}
		})
	}
	p.holdsRecords[device] = true
}

func (t *thread) cause(key operationKey, otherwise *place) operation {
	for _, operations := range []map[operationKey]operation{t.awaited, t.older} {
		if op, ok := operations[key]; ok {
			delete(operations, key)
			return op
		}
	}
	return operation{at: otherwise, time: t.Now}
}

// moment is one end of what a device did.
type moment struct {
	time      time.Duration
	certainty adapter.Certainty
}

// timesOf returns when a record that has just arrived began and ended.
// One that the device did not time takes the time of its cause.
func (t *thread) timesOf(r *record.Record, cause operation) (begin, end moment) {
	age, duration, arrived := r.Arg(1), r.Arg(2), uint64(t.Now)
	switch {
	case age <= arrived:
		begin = moment{time.Duration(arrived - age), adapter.Signalled}
	case age != untimed && t.Resumed: // it began before the trace
		begin = moment{0, adapter.Truncated}
		if duration != untimed {
			duration -= min(duration, age-arrived)
		}
	default: // weft 1.0 gave these the age of the device's clock
		begin = moment{min(cause.time, t.Now), adapter.Inferred}
	}
	if duration == untimed {
		return begin, moment{begin.time, adapter.Inferred}
	}
	end.time = begin.time + time.Duration(min(duration, uint64(t.Now-begin.time)))
	if begin.certainty == adapter.Inferred {
		end.certainty = adapter.Inferred
	}
	return begin, end
}

// onDevice replays a record at the time at which it happened, on a lane of its device.
func (t *thread) onDevice(r *record.Record, c class, cause operation, attrs ...metadata.Attr) {
	begin, end := t.timesOf(r, cause)
	lane := t.lanes.Reserve(t.Process, adapter.FirstOpenMPDevice+r.Arg(0), begin.time, end.time)
	point, id := t.point(c, cause.at), t.NewID()
	lane.NotifyAt(begin.time, point, id, cause.id, begin.certainty, attrs...)
	if point.End() != nil {
		lane.NotifyAt(end.time, point.End(), id, 0, end.certainty)
	}
}
