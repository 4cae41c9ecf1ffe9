package wire

import (
	"iter"
	"math"
	"time"
)

// The types of record in the file of global definitions.
const (
	clockProperties    = 5
	paradigm           = 6
	stringRecord       = 10
	attribute          = 11
	systemTreeNode     = 12
	locationGroup      = 13
	location           = 14
	region             = 15
	group              = 18
	comm               = 22
	systemTreeDomain   = 27
	sourceLocation     = 33
	callingContext     = 34
	interruptGenerator = 36
	interComm          = 43
)

// These limits let every record fit into a chunk.
const (
	// LongestText is in bytes.
	LongestText = smallestChunk / 2
	// MostMembers is for one group.
	MostMembers = (largestChunk - roomForTheRest) / largestMember

	largestMember  = 1 + 8
	roomForTheRest = 1 << 10
)

const (
	noFlags = 0
	// obsolete fills a field that only readers of OTF2 1.0 and 1.1 look at.
	obsolete = 0
)

// Definitions writes the global ones. The IDs of each type count from 0, but for those of
// locations. What a definition refers to must come before it. Names are the IDs of strings.
type Definitions struct {
	chunks           chunks
	count, locations uint64
	content, head    fields
}

// NewDefinitions starts a file in which no group has more members than largestGroup.
func NewDefinitions(out File, largestGroup int) *Definitions {
	size := smallestChunk
	for size < largestGroup*largestMember+roomForTheRest {
		size *= 2
	}
	return &Definitions{chunks: newChunks(out, size)}
}

// Close ends the file.
func (d *Definitions) Close() { d.chunks.close() }

// WriteNoLocalDefinitions writes the file that each location needs beside its events. Those have global IDs.
func WriteNoLocalDefinitions(out File) { NewDefinitions(out, 0).Close() }

func (d *Definitions) fields() fields { return d.content[:0] }

func (d *Definitions) write(kind uint8, content fields) {
	d.head = d.head[:0].u8(kind).length(len(content))
	d.chunks.makeRoom(len(d.head) + len(content))
	d.chunks.add(d.head)
	d.chunks.add(content)
	d.content = content
	d.count++
}

// Clock says that times are in nanoseconds since origin, and that all lie between first and last. origin may be zero.
func (d *Definitions) Clock(origin time.Time, first, last time.Duration) {
	date := uint64(math.MaxUint64)
	if !origin.IsZero() {
		date = uint64(origin.Add(first).UnixNano())
	}
	d.write(clockProperties, d.fields().u64(uint64(time.Second)).u64(uint64(first)).u64(uint64(last-first)).u64(date))
}

// String takes text that has no zero byte, and is no longer than LongestText.
func (d *Definitions) String(id uint32, text string) {
	d.write(stringRecord, d.fields().u32(id).text(text))
}

// Paradigm says that the trace has one.
func (d *Definitions) Paradigm(p Paradigm, name uint32, class ParadigmClass) {
	d.write(paradigm, d.fields().u8(uint8(p)).u32(name).u8(uint8(class)))
}

// Attribute defines the key and the type of one.
func (d *Definitions) Attribute(id, name, description uint32, of Type) {
	d.write(attribute, d.fields().u32(id).u32(name).u8(uint8(of)).u32(description))
}

// Node defines one of the system tree. The parent of its root is Undefined.
func (d *Definitions) Node(id, name, className, parent uint32, domain Domain) {
	d.write(systemTreeNode, d.fields().u32(id).u32(name).u32(className).u32(parent))
	d.write(systemTreeDomain, d.fields().u32(id).u8(uint8(domain)))
}

// Process defines a group of locations.
func (d *Definitions) Process(id, name, node uint32) {
	const ofProcess, creator = 1, Undefined
	d.write(locationGroup, d.fields().u32(id).u32(name).u8(ofProcess).u32(node).u32(creator))
}

// Location defines one, with its number of events.
func (d *Definitions) Location(id uint64, name uint32, of LocationType, events uint64, process uint32) {
	d.write(location, d.fields().u64(id).u32(name).u8(uint8(of)).u64(events).u32(process))
	d.locations++
}

// Region is a piece of code. File may be Undefined.
type Region struct {
	Name, Description, File, Line uint32
	Role                          Role
	Paradigm                      Paradigm
}

// Region defines one. Its canonical name is its name, and it ends on the line where it begins.
func (d *Definitions) Region(id uint32, r Region) {
	content := d.fields().u32(id).u32(r.Name).u32(r.Description).u8(obsolete).u32(r.File).u32(r.Line).u32(r.Line)
	d.write(region, content.u32(r.Name).u8(uint8(r.Role)).u8(uint8(r.Paradigm)).u32(noFlags))
}

// SourceLocation defines a line of a file.
func (d *Definitions) SourceLocation(id, file, line uint32) {
	d.write(sourceLocation, d.fields().u32(id).u32(file).u32(line))
}

// CallingContext defines the innermost frame of a call stack. The last two may be Undefined.
func (d *Definitions) CallingContext(id, region, sourceLocation, caller uint32) {
	d.write(callingContext, d.fields().u32(id).u32(region).u32(sourceLocation).u32(caller))
}

// InterruptGenerator defines what takes a sample every so many nanoseconds, or else events.
func (d *Definitions) InterruptGenerator(id, name uint32, isTime bool, period uint64) {
	const byTime, byCount, decimal = 0, 1, 1
	mode, exponent := uint8(byCount), int64(0)
	if isTime {
		mode, exponent = byTime, -9
	}
	d.write(interruptGenerator, d.fields().u32(id).u32(name).u8(mode).u8(decimal).digits(uint64(exponent)).u64(period))
}

// Group defines one that has count members.
func (d *Definitions) Group(id, name uint32, of GroupType, p Paradigm, count int, members iter.Seq[uint64]) {
	content := d.fields().u32(id).u32(name).u8(obsolete).u32(uint32(count))
	for member := range members {
		content = content.u64(member)
	}
	d.write(group, content.u8(uint8(of)).u8(uint8(p)).u32(noFlags))
}

// Comm defines a communicator, or a team of threads.
func (d *Definitions) Comm(id, name, group uint32) {
	const parent = Undefined
	d.write(comm, d.fields().u32(id).u32(name).u32(group).u32(parent).u32(noFlags))
}

// InterComm defines a communicator between two groups. Its ID is one of those that Comm takes.
func (d *Definitions) InterComm(id, name, groupA, groupB uint32) {
	const common = Undefined
	d.write(interComm, d.fields().u32(id).u32(name).u32(groupA).u32(groupB).u32(common).u32(noFlags))
}
