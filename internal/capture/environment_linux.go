package capture

import (
	"bytes"

	"golang.org/x/sys/unix"
)

// search looks for a variable in the environments of other processes.
type search struct {
	variable []byte
	buffer   []byte
}

func newSearch(variable string) *search {
	// With room for all of it, one read takes an environment, and no exec can come in between.
	return &search{variable: []byte(variable), buffer: make([]byte, 256<<10)}
}

// mayFindIn looks at the process of a folder of /proc. While one starts a program, its
// environment reads as empty, and a background job does that just as its script ends.
func (s *search) mayFindIn(folder string) bool {
	environment, err := s.read(folder + "/environ")
	if err != nil { // other users' processes cannot be read, and cannot attach either
		return false
	}
	if len(environment) == 0 {
		stat, _ := s.read(folder + "/stat") // too few fields, if it has gone
		return !lacksEnvironment(stat)
	}
	return bytes.Contains(environment, s.variable)
}

// read returns what can be read of a file, until the next call. It is done for every process on
// the machine, and os.Open would double the system calls.
func (s *search) read(path string) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	for size := 0; ; {
		n, _ := unix.Read(fd, s.buffer[size:])
		if n <= 0 {
			return s.buffer[:size], nil
		}
		size += n
		if size == len(s.buffer) {
			s.buffer = append(s.buffer, make([]byte, size)...)
		}
	}
}

// lacksEnvironment reports whether a process really has none: it is a kernel thread, has ended, or was given none.
func lacksEnvironment(stat []byte) bool {
	// The numbers that proc(5) gives the fields of stat. The name before the state may hold spaces.
	const state, memorySize, endOfCode, startOfEnvironment, endOfEnvironment = 3, 23, 27, 50, 51
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	field := func(number int) string { return string(fields[number-state]) }
	if len(fields) <= endOfEnvironment-state || field(memorySize) == "0" {
		return true
	}
	isLoaded := field(endOfCode) != "0" // the kernel sets this after the environment
	return isLoaded && field(startOfEnvironment) == field(endOfEnvironment)
}
