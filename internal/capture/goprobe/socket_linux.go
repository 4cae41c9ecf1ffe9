//go:build amd64 || arm64

package goprobe

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/capture/ring"
)

// FromEnvironment returns a probe for the recorder that started this process, or
// nil if there is none.
func FromEnvironment() *Probe {
	value := os.Getenv(ring.Variable)
	if value == "" || os.Getuid() != os.Geteuid() {
		return nil
	}
	settings, name, err := ring.ParseSettings(value)
	if err != nil {
		fmt.Fprintln(os.Stderr, "weft: this program is not traced: it was built with an older weft than the one recording it")
		return nil
	}
	p := New(settings, &socket{name: name})
	isComma := func(r rune) bool { return r == ',' }
	p.Only, p.Exclude = strings.FieldsFunc(os.Getenv(ring.OnlyVariable), isComma), strings.FieldsFunc(os.Getenv(ring.ExcludeVariable), isComma)
	return p
}

// socket is the Transport that internal/capture/probe/runtime/recorder.c is in C. It uses
// package syscall, so that instrumented programs gain no dependency.
type socket struct {
	name      string
	impatient bool // Share has waited for the recorder's queue in vain
}

var errGone = errors.New("the recorder is gone")

func (s *socket) send(kind uint32, rights []byte, text string) error {
	connection, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_SEQPACKET|syscall.SOCK_CLOEXEC|syscall.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(connection)
	if err := syscall.Connect(connection, &syscall.SockaddrUnix{Name: "@" + s.name}); errors.Is(err, syscall.ECONNREFUSED) {
		return errGone
	} else if err != nil {
		return err
	}
	if peer, err := syscall.GetsockoptUcred(connection, syscall.SOL_SOCKET, syscall.SO_PEERCRED); err != nil || int(peer.Uid) != os.Geteuid() {
		return errGone
	}
	message := binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(nil, kind), ring.GoProbe)
	return syscall.Sendmsg(connection, append(message, text...), rights, nil, syscall.MSG_NOSIGNAL)
}

func (s *socket) Wake() bool {
	return s.ringBell() || !errors.Is(s.send(ring.WakeMessage, nil, ""), errGone)
}

// ringBell returns false if a WakeMessage has to be sent after all.
func (s *socket) ringBell() bool {
	sender, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC|syscall.SOCK_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(sender)
	err = syscall.Sendto(sender, nil, syscall.MSG_NOSIGNAL, &syscall.SockaddrUnix{Name: "@" + s.name + ring.BellSuffix})
	return err == nil || errors.Is(err, syscall.EAGAIN) // it is still ringing
}

// deliver waits for a second at most, if the recorder has yet to take earlier messages.
func (s *socket) deliver(kind uint32, fd int, text string) error {
	for waited := time.Duration(0); ; waited += longestNap {
		err := s.send(kind, syscall.UnixRights(fd), text)
		if s.impatient || !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.ETOOMANYREFS) {
			return err
		}
		s.impatient = waited >= time.Second
		sleep(int64(longestNap))
	}
}

func (s *socket) Share(size int, first bool) ([]byte, error) {
	fd, err := sealedMemory(size)
	if err != nil {
		return nil, err
	}
	defer syscall.Close(fd)
	memory, err := syscall.Mmap(fd, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	ring.Stamp(memory)
	kind, name := uint32(ring.RingMessage), ""
	if first {
		executable, _ := os.Executable() // the name is only a label
		kind, name = ring.ProcessMessage, job.Greeting(filepath.Base(executable))
	}
	if err := s.deliver(kind, fd, name); err != nil {
		return nil, errors.Join(err, syscall.Munmap(memory))
	}
	return memory, nil
}

func sealedMemory(size int) (int, error) {
	const closeOnExec, allowSealing, addSeals, sealShrink, sealGrow = 1, 2, 1033, 2, 4
	memfdCreate := map[string]uintptr{"amd64": 319, "arm64": 279}[runtime.GOARCH]
	name := []byte("weft-ring\x00")
	fd, _, errno := syscall.Syscall(memfdCreate, uintptr(unsafe.Pointer(&name[0])), closeOnExec|allowSealing, 0)
	if errno != 0 {
		return -1, errno
	}
	err := syscall.Ftruncate(int(fd), int64(size))
	if _, _, errno := syscall.Syscall(syscall.SYS_FCNTL, fd, addSeals, sealShrink|sealGrow); err == nil && errno != 0 {
		err = errno
	}
	if err != nil {
		syscall.Close(int(fd))
	}
	return int(fd), err
}

func sleep(nanoseconds int64) {
	_ = syscall.Nanosleep(&syscall.Timespec{Nsec: max(nanoseconds, 0)}, nil) // the caller tries again
}
