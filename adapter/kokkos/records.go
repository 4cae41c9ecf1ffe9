package kokkos

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/stream"
)

//go:generate go run ../../internal/format/record/genheader probe/records.h

// The kinds of record, with the text that names each in brackets, and then its
// arguments. Those in quotes are IDs of strings. Numbers and arguments are only
// ever added.
const (
	initialize         record.Kind = 0x300 // position in the list of tools, interface version, devices
	finalize           record.Kind = 0x301
	settings           record.Kind = 0x302 // count, global fencing
	toolInterface      record.Kind = 0x303 // count
	argument           record.Kind = 0x304 // [text] index, count
	help               record.Kind = 0x305 // [program]
	declaration        record.Kind = 0x306 // [key] "value"
	forBegin           record.Kind = 0x307 // [name] ID, device ID | timing<<32 | interface version<<34
	reduceBegin        record.Kind = 0x308 // likewise
	scanBegin          record.Kind = 0x309 // likewise
	fenceBegin         record.Kind = 0x30a // likewise
	launchEnd          record.Kind = 0x30b // ID, the kind of its begin
	push               record.Kind = 0x30c // [name]
	pop                record.Kind = 0x30d
	sectionCreate      record.Kind = 0x30e // [name] ID
	sectionStart       record.Kind = 0x30f // ID
	sectionStop        record.Kind = 0x310 // ID
	sectionDestroy     record.Kind = 0x311 // ID
	mark               record.Kind = 0x312 // [name]
	allocate           record.Kind = 0x313 // [label] "space", address, bytes
	deallocate         record.Kind = 0x314 // likewise
	copyBegin          record.Kind = 0x315 // [dst] "src", "dst space", "src space", dst address, src address, bytes, timing
	copyEnd            record.Kind = 0x316
	dualViewSync       record.Kind = 0x317 // [label] address, to the device
	dualViewModify     record.Kind = 0x318 // [label] address, on the device
	inputType          record.Kind = 0x319 // [name] type ID, type, category, domain, candidates; of a range: lower, upper, step, open lower, open upper
	outputType         record.Kind = 0x31a // likewise
	candidate          record.Kind = 0x31b // a value: [its text] context, type ID, type or all ones, its bits
	contextBegin       record.Kind = 0x31c // context
	contextEnd         record.Kind = 0x31d // a value
	request            record.Kind = 0x31e // context, inputs, outputs
	inputValue         record.Kind = 0x31f // a value
	outputValue        record.Kind = 0x320 // a value
	goal               record.Kind = 0x321 // context, type ID, direction
	timingOfUnrecorded record.Kind = 0x322 // the timing of a kernel, where those are left out
	requestsHidden     record.Kind = 0x323
)

// The bits of a timing, which says what the time of a kernel or a copy covers.
const (
	asynchronous = 1 << iota
	fenced
)

// origins says what the records that are not ends become.
var origins = map[record.Kind]stream.Origin{
	initialize:     signal(Initialize),
	finalize:       signal(Finalize),
	settings:       signal(ToolSettings),
	toolInterface:  signal(ToolInterface),
	argument:       signal(Argument),
	help:           signal(Help),
	declaration:    {Type: stream.Metadata, Kind: Metadata, Activity: stream.Background},
	forBegin:       {Type: stream.Task, Kind: ParallelFor, Activity: stream.Active},
	reduceBegin:    {Type: stream.Task, Kind: ParallelReduce, Activity: stream.Active},
	scanBegin:      {Type: stream.Task, Kind: ParallelScan, Activity: stream.Active},
	fenceBegin:     {Type: stream.Wait, Kind: Fence, Activity: stream.Sleep},
	push:           {Type: stream.Region, Kind: Region, Activity: stream.Active},
	sectionCreate:  signal(SectionCreate),
	sectionStart:   {Type: stream.Region, Kind: Section, Activity: stream.Background},
	sectionDestroy: signal(SectionDestroy),
	mark:           signal(Mark),
	allocate:       {Type: stream.MemAllocBegin, Kind: Allocate, Activity: stream.Overhead},
	deallocate:     {Type: stream.MemReleaseBegin, Kind: Deallocate, Activity: stream.Overhead},
	copyBegin:      {Type: stream.Transfer, Kind: DeepCopy, Activity: stream.Active},
	dualViewSync:   signal(DualViewSync),
	dualViewModify: signal(DualViewModify),
	inputType:      signal(InputType),
	outputType:     signal(OutputType),
	candidate:      signal(Candidate),
	contextBegin:   {Type: stream.Region, Kind: Context, Activity: stream.Background},
	request:        signal(RequestValues),
	inputValue:     signal(InputValue),
	outputValue:    signal(OutputValue),
	goal:           signal(Goal),
}

func signal(kind stream.Kind) stream.Origin {
	return stream.Origin{Type: stream.Signal, Kind: kind, Activity: stream.Background}
}
