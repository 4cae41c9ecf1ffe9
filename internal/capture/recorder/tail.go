package recorder

import (
	"io"
	"os"
	"slices"
	"time"

	"github.com/weft/weft/internal/format/tracefile"
)

// tail keeps the newest generations. They are appended to the file, and from time to time
// moved over those that are too old. If the output cannot be rewritten, they wait in memory.
//
// Invariants:
//
//  1. kept has consecutive generations. The first inMemory of them are in memory, and
//     the rest are the last onDisk bytes of the file.
//  2. The file is never longer than the limit, and is a trace at every moment. A move
//     that is cut short leaves only blocks out of their order, which readers skip.
type tail struct {
	out     *output
	limits  Limits
	room    int64 // for generations
	file    storage
	started bool

	kept         []stored
	inMemory     int
	held, onDisk int64
	size         int64 // of the file
	events       uint64
	previousEnd  int64
	now          int64 // the time of the last event, or before the first, of the last sample
}

// storage is a file that can be rewritten.
type storage interface {
	io.ReaderAt
	io.WriterAt
	io.Seeker
	Truncate(size int64) error
}

type stored struct {
	number                   uint32
	previousEnd, first, last int64
	eventsBefore             uint64
	size                     int64
	data                     []byte // if it is in memory
}

// A full file is cut back by a quarter, or each generation would move all the others. Up to
// so much of that quarter is held in memory, to be put back if the run ends.
const maxHeld = 64 << 20

const prefixSize = tracefile.HeaderSize + tracefile.ResumptionSize

func newTail(out *output, limits Limits) *tail {
	t := &tail{out: out, limits: limits, room: 1 << 62, size: tracefile.HeaderSize}
	if limits.Size > 0 {
		t.room = limits.Size - prefixSize
	}
	return t
}

// rewritable returns out if it is a file that has only the header, and can be read and written anywhere.
func rewritable(out *output) storage {
	file, isFile := out.to.(*os.File)
	if !isFile {
		return nil
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() != tracefile.HeaderSize {
		return nil
	}
	header := make([]byte, tracefile.HeaderSize)
	if _, err := file.ReadAt(header, 0); err != nil {
		return nil
	}
	if _, err := file.WriteAt(header, 0); err != nil {
		return nil
	}
	return watchedFile{file, out}
}

func (t *tail) add(g *generation, data []byte) error {
	if !t.started {
		t.started, t.file = true, rewritable(t.out)
	}
	s := stored{number: g.number, previousEnd: t.previousEnd, first: g.first, last: g.last, eventsBefore: t.events}
	if t.previousEnd, t.events = g.last, t.events+g.events; g.events > 0 {
		for _, b := range g.blocks { // so that of a program that hangs, what it did last is kept
			t.now = max(t.now, b.Last)
		}
	}
	if t.events == 0 { // samples are all that there is
		for _, b := range g.sampled {
			t.now = max(t.now, b.Last)
		}
	}
	if int64(len(data)) > t.room { // what came before must go too, or there would be a hole
		s = stored{number: g.number, previousEnd: g.last, first: g.last, last: g.last, eventsBefore: t.events}
		data = fitted(generation{number: g.number, first: g.last, last: g.last, seal: g.seal, own: g.own}, t.room)
		t.dropWhile(func() bool { return true })
	}
	s.size = int64(len(data))
	t.dropWhile(func() bool { return t.kept[0].last <= t.now-int64(t.limits.Last) || t.held+t.onDisk+s.size > t.room })
	if t.file == nil {
		s.data = slices.Clone(data)
		t.kept, t.inMemory, t.held = append(t.kept, s), t.inMemory+1, t.held+s.size
	} else if err := t.append(s, data); err != nil {
		return err
	}
	if g.seal == tracefile.FinalSeal {
		return t.finish()
	}
	return nil
}

func (t *tail) dropWhile(tooOld func() bool) {
	for len(t.kept) > 0 && tooOld() {
		if t.inMemory > 0 {
			t.inMemory, t.held = t.inMemory-1, t.held-t.kept[0].size
		} else {
			t.onDisk -= t.kept[0].size
		}
		t.kept[0], t.kept = stored{}, t.kept[1:]
	}
}

func (t *tail) append(s stored, data []byte) error {
	full := t.size+s.size > prefixSize+t.room
	for full && t.onDisk > 0 && t.onDisk+s.size > t.room-t.room/4 {
		oldest := &t.kept[t.inMemory]
		oldest.data = make([]byte, oldest.size)
		if _, err := t.file.ReadAt(oldest.data, t.size-t.onDisk); err != nil {
			return err
		}
		t.inMemory, t.held, t.onDisk = t.inMemory+1, t.held+oldest.size, t.onDisk-oldest.size
		t.dropWhile(func() bool { return t.held > maxHeld })
	}
	t.keepOnDisk(s)
	if first := t.kept[t.inMemory]; full || t.size-prefixSize > 2*t.onDisk || t.onDisk == 0 && first.eventsBefore > 0 {
		if err := t.rewrite(t.resumption(first)); err != nil {
			return err
		}
	}
	_, err := t.file.WriteAt(data, t.size)
	t.size, t.onDisk = t.size+s.size, t.onDisk+s.size
	return err
}

// Past manyKept, generations on disk share entries, or a day of them would take 60 MB.
const manyKept = 10_000

func (t *tail) keepOnDisk(s stored) {
	if n := len(t.kept); n > manyKept && n > t.inMemory {
		newest := &t.kept[n-1]
		isShort := time.Duration(s.last-newest.first) <= min(generationAge, t.limits.Last/timeParts)
		isSmall := newest.size+s.size <= min(generationBytes, t.room/sizeParts)
		if isShort && isSmall {
			newest.last = s.last
			newest.size += s.size
			return
		}
	}
	t.kept = append(t.kept, s)
}

// resumption returns what must come before s if the file is to begin with that.
func (t *tail) resumption(s stored) []byte {
	if s.number == 0 && s.eventsBefore == 0 {
		return nil
	}
	// Nothing happened between two generations, so that time is kept too.
	from := max(s.previousEnd, min(s.first, t.now-int64(t.limits.Last)))
	return tracefile.Resumption{Generation: s.number, From: from, Events: s.eventsBefore}.Append(nil)
}

// rewrite leaves in the file its header, then front, and then the generations that are on disk.
func (t *tail) rewrite(front []byte) error {
	from, to := t.size-t.onDisk, tracefile.HeaderSize+int64(len(front))
	if to > from {
		if err := t.move(to, from); err != nil {
			return err
		}
	}
	if _, err := t.file.WriteAt(front, tracefile.HeaderSize); err != nil {
		return err
	}
	if to < from {
		if err := t.move(to, from); err != nil {
			return err
		}
	}
	t.size = to + t.onDisk
	return t.file.Truncate(t.size)
}

// move copies the generations in the order that overwrites none before it has been read.
func (t *tail) move(to, from int64) error {
	buffer := make([]byte, min(t.onDisk, 1<<20))
	for done := int64(0); done < t.onDisk; done += int64(len(buffer)) {
		part, at := buffer[:min(int64(len(buffer)), t.onDisk-done)], done
		if to > from {
			at = t.onDisk - done - int64(len(part))
		}
		if _, err := t.file.ReadAt(part, from+at); err != nil {
			return err
		}
		if _, err := t.file.WriteAt(part, to+at); err != nil {
			return err
		}
	}
	return nil
}

// reserve takes the room on the disk for putting back what is in memory, and reports whether
// there is that much. A move that ran out of room would overwrite the newest generations.
func (t *tail) reserve() bool {
	more := max(prefixSize+t.held+t.onDisk-t.size, 0)
	_, err := t.file.WriteAt(make([]byte, more), t.size)
	return err == nil
}

func (t *tail) finish() error {
	if t.file != nil && t.inMemory > 0 && !t.reserve() {
		t.dropWhile(func() bool { return t.inMemory > 0 })
	}
	parts := [][]byte{t.resumption(t.kept[0])}
	for _, s := range t.kept[:t.inMemory] {
		parts = append(parts, s.data)
	}
	if t.file == nil {
		for _, part := range parts {
			if _, err := t.out.Write(part); err != nil {
				return err
			}
		}
		return nil
	}
	if err := t.rewrite(slices.Concat(parts...)); err != nil {
		return err
	}
	_, err := t.file.Seek(0, io.SeekEnd)
	return err
}
