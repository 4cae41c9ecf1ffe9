package spill

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// value gives numbers of every length, and of both signs.
func value(stream, i int) int64 { return int64(stream*7919+i) * -0x61c8864680b583eb >> (i % 64) }

func TestStreamsReadBackAsTheyWereWritten(t *testing.T) {
	for name, memory := range map[string]int{"memory": 1 << 30, "both": 5 * chunkSize, "file": 0} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			t.Setenv("TMPDIR", folder)
			store := New(memory)
			defer store.Close()
			streams := make([]*Stream, 8)
			var writers sync.WaitGroup
			for s := range streams {
				writers.Go(func() {
					streams[s] = store.Create()
					for i := range s * 2000 {
						streams[s].Append(binary.AppendVarint([]byte{byte(i)}, value(s, i)))
					}
					streams[s].Close()
				})
			}
			writers.Wait()

			for _, buffer := range []int{0, 100, BufferFor(1)} {
				for s, stream := range streams {
					r := stream.Open(buffer)
					for i := range s * 2000 {
						if b, v := r.Byte(), r.Varint(); b != byte(i) || v != value(s, i) {
							t.Fatalf("stream %d has %d and %d at %d", s, b, v, i)
						}
					}
					if r.More() || r.Uvarint() != 0 {
						t.Fatalf("stream %d goes on past its end", s)
					}
				}
			}
			if err := store.Err(); err != nil {
				t.Error(err)
			}
			if hasFile := store.file != nil; hasFile != (name != "memory") {
				t.Errorf("has a file: %v", hasFile)
			}
			if left, _ := os.ReadDir(folder); len(left) > 0 {
				t.Errorf("the folder has %v", left)
			}
		})
	}
}

func TestNumbersOfEveryLengthReadBack(t *testing.T) {
	s := New(Unlimited).Create()
	var want []uint64
	for shift := range 65 {
		want = append(want, 1<<shift-1, 1<<shift)
	}
	for _, n := range want {
		var encoded [MaxNumber]byte
		s.Append(encoded[:PutNumber(encoded[:], n)])
	}
	r := s.Snapshot().Open(0)
	for _, n := range want {
		got, length := Number(r.Peek(MaxPeek))
		if got != n {
			t.Fatalf("%#x became %#x", n, got)
		}
		r.Skip(length)
	}
	if r.More() {
		t.Error("there is more")
	}
}

func TestAWriteMayBeLongerThanAChunk(t *testing.T) {
	store := New(chunkSize)
	defer store.Close()
	want := bytes.Repeat([]byte("0123456"), chunkSize)
	s := store.Create()
	s.Append(want[:3])
	s.Append(want[3:])
	if got, _ := io.ReadAll(s.Open(1000)); !bytes.Equal(got, want) || s.Len() != int64(len(want)) {
		t.Errorf("read %d bytes of %d", len(got), len(want))
	}
	part := make([]byte, 10)
	if _, err := s.ReadAt(part, chunkSize-5); err != nil || !bytes.Equal(part, want[chunkSize-5:][:10]) {
		t.Errorf("read %q across two chunks: %v", part, err)
	}
}

func TestAMissingFolderIsNamed(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", folder)
	store := New(100)
	s := store.Create()
	s.Append(make([]byte, 3*chunkSize))
	if s.Open(100).More() {
		t.Error("there is something to read")
	}
	if err := store.Err(); err == nil || !strings.Contains(err.Error(), folder+": no such file or directory; set TMPDIR") {
		t.Errorf("got %v", err)
	}
}

func TestAFullFolderIsAFailure(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_RDWR, 0)
	if err != nil {
		t.Skip(err)
	}
	store := New(0)
	defer store.Close()
	store.file = full
	store.Create().Append(make([]byte, chunkSize))
	if err := store.Err(); err == nil || !strings.Contains(err.Error(), "no space left") {
		t.Errorf("got %v", err)
	}
}
