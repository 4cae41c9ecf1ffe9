package kokkos

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/stream"
)

// The kinds of record, as in probe/tool.h, with the text that names each in
// brackets, and then its arguments. Those in quotes are IDs of strings. Numbers
// and arguments are only ever added.
const (
	initialize         = record.Kind(record.Kokkos)<<8 + iota // position in the list of tools, interface version, devices
	finalize                                                  //
	settings                                                  // count, global fencing
	toolInterface                                             // count
	argument                                                  // [text] index, count
	help                                                      // [program]
	declaration                                               // [key] "value"
	forBegin                                                  // [name] ID, device ID | timing<<32 | interface version<<34
	reduceBegin                                               // likewise
	scanBegin                                                 // likewise
	fenceBegin                                                // likewise
	launchEnd                                                 // ID, the kind of its begin
	push                                                      // [name]
	pop                                                       //
	sectionCreate                                             // [name] ID
	sectionStart                                              // ID
	sectionStop                                               // ID
	sectionDestroy                                            // ID
	mark                                                      // [name]
	allocate                                                  // [label] "space", address, bytes
	deallocate                                                // likewise
	copyBegin                                                 // [dst] "src", "dst space", "src space", dst address, src address, bytes, timing
	copyEnd                                                   //
	dualViewSync                                              // [label] address, to the device
	dualViewModify                                            // [label] address, on the device
	inputType                                                 // [name] type ID, type, category, domain, candidates; of a range: lower, upper, step, open lower, open upper
	outputType                                                // likewise
	candidate                                                 // a value: [its text] context, type ID, type or all ones, its bits
	contextBegin                                              // context
	contextEnd                                                // a value
	request                                                   // context, inputs, outputs
	inputValue                                                // a value
	outputValue                                               // a value
	goal                                                      // context, type ID, direction
	timingOfUnrecorded                                        // the timing of a kernel, where those are left out
	requestsHidden                                            //

	endOfKinds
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
