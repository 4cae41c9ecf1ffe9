package capture

import (
	"bytes"
	"os"
)

// search looks for a variable in the environments of other processes.
type search struct {
	variable    []byte
	environment bytes.Buffer
}

func newSearch(variable string) *search {
	s := &search{variable: []byte(variable)}
	// With room for all of it, one read takes an environment, and no exec can come in between.
	s.environment.Grow(256 << 10)
	return s
}

// mayFindIn looks at the process of a folder of /proc. While one starts a program, its
// environment reads as empty, and a background job does that just as its script ends.
func (s *search) mayFindIn(folder string) bool {
	file, err := os.Open(folder + "/environ")
	if err != nil { // other users' processes cannot be read, and cannot attach either
		return false
	}
	defer file.Close()
	s.environment.Reset()
	if size, _ := s.environment.ReadFrom(file); size == 0 { // an error leaves it empty too
		return !lacksEnvironment(folder)
	}
	return bytes.Contains(s.environment.Bytes(), s.variable)
}

// lacksEnvironment reports whether a process really has none: it is a kernel thread, has ended, or was given none.
func lacksEnvironment(folder string) bool {
	// The numbers that proc(5) gives the fields of stat. The name before the state may hold spaces.
	const state, memorySize, endOfCode, startOfEnvironment, endOfEnvironment = 3, 23, 27, 50, 51
	stat, _ := os.ReadFile(folder + "/stat") // too few fields, if it has gone
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	field := func(number int) string { return string(fields[number-state]) }
	if len(fields) <= endOfEnvironment-state || field(memorySize) == "0" {
		return true
	}
	isLoaded := field(endOfCode) != "0" // the kernel sets this after the environment
	return isLoaded && field(startOfEnvironment) == field(endOfEnvironment)
}
