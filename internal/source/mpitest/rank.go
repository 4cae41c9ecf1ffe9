package mpitest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/internal/format/record"
)

// Rank makes the calls of one rank, from one line and on one communicator. It has its Number, and the fields of its [Job].
type Rank struct {
	*process
	line int
	comm communicator
	// anySource and anyTag say what receives leave open.
	anySource, anyTag bool
}

type communicator struct {
	id      uint64
	text    uint64 // the ID of its description
	size    int
	list    string
	members []int // nil for the world
	sources []int
}

// At returns r with another line. 0 stands for code that has no debug information.
func (r Rank) At(line int) Rank {
	r.line = line
	return r
}

// On returns r with another communicator, whose ID must not be 1.
func (r Rank) On(id uint64, members ...int) Rank {
	r.comm = communicator{members: members}
	return r.describe(id, len(members), list(members), "-")
}

// From returns r with the neighbours that it receives from. Use it before the first call on that communicator.
func (r Rank) From(sources ...int) Rank {
	r.comm.sources = sources
	return r.describe(r.comm.id, r.comm.size, r.comm.list, list(sources))
}

func (r Rank) describe(id uint64, size int, members, sources string) Rank {
	r.comm.id = id
	r.comm.size = size
	r.comm.list = members
	r.comm.text = r.file.text(fmt.Sprint(id, r.Number, r.Ranks, r.ID) + " " + members + " - " + sources)
	return r
}

func list(ranks []int) string {
	texts := make([]string, len(ranks))
	for i, rank := range ranks {
		texts[i] = strconv.Itoa(rank)
	}
	return strings.Join(texts, ",")
}

func (c *communicator) indexOf(rank int) int {
	if c.members == nil {
		return rank
	}
	return slices.Index(c.members, rank)
}

// AnySource returns r with receives that ask for any source. They still get the message that they name.
func (r Rank) AnySource() Rank {
	r.anySource = true
	return r
}

// AnyTag is like AnySource.
func (r Rank) AnyTag() Rank {
	r.anyTag = true
	return r
}

// Now returns the true time.
func (r Rank) Now() time.Duration { return r.now }

// Work passes time in code that has no span.
func (r Rank) Work(d time.Duration) { r.now += d }

// Range passes time in an NVTX range.
func (r Rank) Range(name string, d time.Duration) { r.In(name, func() { r.Work(d) }) }

// In runs some of the program in an NVTX range.
func (r Rank) In(name string, body func()) {
	r.file.put(r.now, pushRecord, uint32(r.file.text(name)), 0, 0, 0, 0)
	body()
	r.file.put(r.now, popRecord, 0, 0, 0, 0)
}

// Local passes time in a call that involves no other rank.
func (r Rank) Local(function string, of Class, d time.Duration) {
	r.begin(enterRecord, function, uint64(of))
	r.now += d
	r.leave()
}

// Hang leaves the rank in code of its own until it is killed.
func (r Rank) Hang() { r.block(func() bool { return false }) }

// begin writes a record that starts with a function, which may be "", and the communicator.
func (r Rank) begin(kind record.Kind, function string, args ...uint64) {
	var name uint64
	var site uint32
	if function != "" {
		name, site = r.file.text(function), r.file.site(r.line)
	}
	r.file.put(r.now, kind, site, 2, append([]uint64{name, r.comm.text}, args...)...)
}

func (r Rank) leave() { r.file.put(r.now, leaveRecord, 0, 0) }

// Request is an operation that has been started.
type Request struct {
	id uint64
	// done says whether it is known yet when the operation completes, and when.
	done func() (time.Duration, bool)
	// record writes its completion.
	record func()
}

func (r Rank) newRequest() uint64 {
	r.lastRequest++
	return r.lastRequest
}

func (r Rank) recordCompleted(request uint64) {
	if request != 0 {
		r.file.put(r.now, completedRecord, 0, 0, 0, request)
	}
}

// Wait calls MPI_Wait for one request, and MPI_Waitall for several.
func (r Rank) Wait(requests ...Request) {
	function := "MPI_Wait"
	if len(requests) != 1 {
		function = "MPI_Waitall"
	}
	args := []uint64{r.file.text(function), 0, uint64(waitCall)}
	for _, request := range requests {
		args = append(args, request.id)
	}
	r.file.put(r.now, awaitRecord, r.file.site(r.line), 1, args...)
	r.finish(requests...)
}

// finish ends the open call once the requests are done.
func (r Rank) finish(requests ...Request) {
	for _, request := range requests {
		r.block(func() bool {
			_, isKnown := request.done()
			return isKnown
		})
		at, _ := request.done()
		r.now = max(r.now, at)
	}
	for _, request := range requests {
		request.record()
	}
	r.leave()
}
