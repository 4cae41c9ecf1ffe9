package otf2

import (
	"cmp"
	"os"
)

// defaultBuffer is the most that a file gathers between writes.
const defaultBuffer = 64 << 10

// file is one in the hidden folder. It holds no descriptor between writes, since thousands
// may be open at once. It keeps its first error for close.
type file struct {
	in      *folder
	name    string
	limit   int
	buffer  []byte
	written int64
	err     error
}

func (f *folder) create(name string) *file { return &file{in: f, name: name, limit: defaultBuffer} }

func (f *file) Append(data []byte) (at int64) {
	at = f.written + int64(len(f.buffer))
	if len(f.buffer)+len(data) > f.limit {
		f.flush()
	}
	if len(data) > f.limit {
		f.write(data)
	} else {
		f.buffer = append(f.buffer, data...)
	}
	return at
}

func (f *file) Patch(at int64, data []byte) {
	if at >= f.written {
		copy(f.buffer[at-f.written:], data)
	} else {
		f.writeAt(at, data)
	}
}

func (f *file) flush() {
	f.write(f.buffer)
	f.buffer = f.buffer[:0]
}

func (f *file) write(data []byte) {
	f.writeAt(f.written, data)
	f.written += int64(len(data))
}

func (f *file) writeAt(at int64, data []byte) {
	if f.err != nil || len(data) == 0 {
		return
	}
	f.err = f.in.unlessRemoved(func() error {
		out, err := os.OpenFile(f.in.path(f.name), os.O_WRONLY|os.O_CREATE, 0o666)
		if err != nil {
			return err
		}
		_, err = out.WriteAt(data, at)
		return cmp.Or(err, out.Close())
	})
}

// close makes no file if nothing was appended.
func (f *file) close() error {
	f.flush()
	f.buffer = nil
	return f.err
}

// consume gives a file that is closed to read, unless it is nil or empty, and then deletes it.
func (f *file) consume(read func(*os.File) error) error {
	if f == nil || f.written == 0 {
		return nil
	}
	path := f.in.path(f.name)
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(read(in), in.Close(), os.Remove(path))
}
