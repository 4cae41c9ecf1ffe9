package unwind

import (
	"cmp"
	"slices"
)

// Mapping is executable memory, as an mmap2 record describes it.
type Mapping struct {
	Start, Length, Offset uint64
	Path                  string // or the kernel's name for what is no file, such as //anon or [vdso]

	// A record has either a build ID or the rest. A build ID is the surer sign of the right file.
	BuildID                   []byte
	Device, Inode, Generation uint64
}

// Space is the executable memory of a process, from one exec to the next.
type Space struct {
	unwinder *Unwinder
	machine  *machine
	pid      int
	regions  []region // in order, and apart
	recent   int      // the index of the one that was last found
}

type region struct {
	start, end, offset uint64
	file               *file // nil for code that is in none

	placed bool   // the file has been opened, or tried
	bias   uint64 // an address in memory less that in the file
}

// NewSpace returns an empty space. The PID only helps to find files.
func (u *Unwinder) NewSpace(pid int) *Space {
	return &Space{unwinder: u, machine: cmp.Or(u.machine, thisMachine()), pid: pid}
}

// Fork returns a copy of s for a child process.
func (s *Space) Fork(pid int) *Space {
	child := s.unwinder.NewSpace(pid)
	child.regions = slices.Clone(s.regions)
	for _, r := range child.regions {
		s.unwinder.retain(r.file)
	}
	return child
}

// Close empties s, and lets go of its files.
func (s *Space) Close() {
	for _, r := range s.regions {
		s.unwinder.release(r.file)
	}
	s.regions = nil
}

// Map replaces whatever was at the mapping's addresses. The kernel does not report munmap,
// but no code runs there until it has reported another mapping.
func (s *Space) Map(m Mapping) {
	added := region{start: m.Start, end: m.Start + m.Length, offset: m.Offset}
	if added.end <= added.start {
		return
	}
	added.file = s.unwinder.fileOf(m)
	first := s.firstEndingAfter(added.start)
	last := first
	for last < len(s.regions) && s.regions[last].start < added.end {
		last++
	}
	replaced := s.regions[first:last]
	pieces := withRemains(added, replaced)
	for _, r := range pieces {
		s.unwinder.retain(r.file)
	}
	for _, r := range replaced {
		s.unwinder.release(r.file)
	}
	s.regions = slices.Replace(s.regions, first, last, pieces...)
}

// withRemains returns added, between what it leaves of the regions that it overlaps.
func withRemains(added region, overlapped []region) []region {
	pieces := make([]region, 0, 3)
	if len(overlapped) == 0 {
		return append(pieces, added)
	}
	if before := overlapped[0]; before.start < added.start {
		before.end = added.start
		pieces = append(pieces, before)
	}
	pieces = append(pieces, added)
	if after := overlapped[len(overlapped)-1]; after.end > added.end {
		after.offset += added.end - after.start
		after.start = added.end
		pieces = append(pieces, after)
	}
	return pieces
}

func (s *Space) firstEndingAfter(address uint64) int {
	low, high := 0, len(s.regions)
	for low < high {
		if middle := (low + high) / 2; s.regions[middle].end <= address {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// find returns nil if there is no code at address.
func (s *Space) find(address uint64) *region {
	if !s.holds(s.recent, address) {
		s.recent = s.firstEndingAfter(address)
		if !s.holds(s.recent, address) {
			return nil
		}
	}
	return &s.regions[s.recent]
}

func (s *Space) holds(index int, address uint64) bool {
	return index < len(s.regions) && s.regions[index].start <= address && address < s.regions[index].end
}

// describe takes the region that holds pc, or nil, and the next instruction to run: pc, or the return address after it.
func (s *Space) describe(in *region, pc, next uint64) (Address, *rule) {
	if in == nil || in.file == nil {
		return Address{PC: pc}, &noTable
	}
	if !in.placed {
		s.place(in)
	}
	pc -= in.bias
	r := in.file.rules[pc]
	if r == nil {
		r = s.unwinder.learn(in.file, pc, next-in.bias)
	}
	return Address{Module: in.file.module, PC: pc, Function: r.function}, r
}

func (s *Space) place(r *region) {
	r.placed = true
	r.file.open(s, r)
	r.bias = r.start - r.file.addressOf(r.offset, r.end-r.start)
}
