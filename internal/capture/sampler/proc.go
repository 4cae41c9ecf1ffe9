package sampler

// What the kernel's records do not say of a process is read from /proc, for as long as it is there.

import (
	"bytes"
	"cmp"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/capture/unwind"
)

// hasOwnProc is false in a PID namespace that has kept its parent's /proc, where the same numbers are other processes.
var hasOwnProc = sync.OnceValue(func() bool {
	self, _ := os.Readlink("/proc/self")
	return self == strconv.Itoa(os.Getpid())
})

// readProc returns nothing if the process has gone, or is not this user's.
func readProc(pid int, name string) []byte {
	if !hasOwnProc() {
		return nil
	}
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return data
}

// identify finds the name and place that a probe in the process would give.
func (p *Process) identify() {
	if p.isIdentified || p.HasEnded {
		return
	}
	program, _, _ := bytes.Cut(readProc(p.PID, "cmdline"), []byte{0})
	if len(program) == 0 { // it has gone, or is in the midst of an exec
		p.Name = cmp.Or(p.Name, strings.TrimSpace(string(readProc(p.PID, "comm"))))
		p.looks++
		p.isIdentified = p.looks == mostLooks
		return
	}
	const longestName = 255
	p.Name = path.Base(string(program))
	p.Name = p.Name[:min(len(p.Name), longestName)]
	if environment := readProc(p.PID, "environ"); len(environment) > 0 {
		p.Place = job.Find(lookUpIn(environment))
	}
	p.isIdentified = true
}

// mostLooks is how often a process is looked for. One that cannot be read may last for days.
const mostLooks = 4

func lookUpIn(environment []byte) func(name string) string {
	entries := "\x00" + string(environment)
	return func(name string) string {
		_, rest, _ := strings.Cut(entries, "\x00"+name+"=")
		value, _, _ := strings.Cut(rest, "\x00")
		return value
	}
}

// localSizes are the variables in which launchers say how many ranks share a host.
var localSizes = []string{"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE", "SLURM_NTASKS_PER_NODE"}

// sharers returns how many recorders to leave room for, this one included, or 0 if that is not known.
func sharers(place job.Place, getenv func(string) string) int {
	if !place.IsOneOfMany() {
		return 2 // this, and whatever else the user profiles
	}
	for _, name := range localSizes {
		if n, err := strconv.Atoi(getenv(name)); err == nil && n > 0 {
			return n
		}
	}
	return 0
}

// readMappings makes up for records of mappings that were lost.
func (s *Sampler) readMappings(p *Process) {
	if s.config.Hz == 0 {
		return
	}
	for line := range strings.Lines(string(readProc(p.PID, "maps"))) {
		if m, isCode := parseMapsLine(line); isCode {
			s.stacks.mapping(p.space, m)
		}
	}
}

// parseMapsLine reads "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH".
func parseMapsLine(line string) (m unwind.Mapping, isCode bool) {
	fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 6)
	if len(fields) < 6 || !strings.Contains(fields[1], "x") {
		return m, false
	}
	number := func(text string, base int) uint64 {
		n, _ := strconv.ParseUint(text, base, 64) // the kernel wrote it
		return n
	}
	start, end, _ := strings.Cut(fields[0], "-")
	major, minor, _ := strings.Cut(fields[3], ":")
	m.Start = number(start, 16)
	m.Length = number(end, 16) - m.Start
	m.Offset = number(fields[2], 16)
	m.Device = deviceNumber(number(major, 16), number(minor, 16))
	m.Inode = number(fields[4], 10)
	m.Path = cmp.Or(strings.TrimLeft(fields[5], " "), "//anon")
	return m, true
}

// deviceNumber is Linux's makedev.
func deviceNumber(major, minor uint64) uint64 {
	return major&^0xfff<<32 | minor&^0xff<<12 | major&0xfff<<8 | minor&0xff
}

// innerID returns the ID that a thread has in its own PID namespace, or 0 if it has gone.
func innerID(pid, tid int) int {
	status := string(readProc(pid, "task/"+strconv.Itoa(tid)+"/status"))
	if status == "" {
		return 0
	}
	_, rest, _ := strings.Cut(status, "\nNSpid:")
	line, _, _ := strings.Cut(rest, "\n")
	inner, err := strconv.Atoi(line[strings.LastIndexByte(line, '\t')+1:])
	if err != nil {
		return tid
	}
	return inner
}

// isAlive takes a thread that has exited, and has yet to be waited for, as gone.
func isAlive(pid, tid int) bool {
	stat := readProc(pid, "task/"+strconv.Itoa(tid)+"/stat")
	state := stat[bytes.LastIndexByte(stat, ')')+1:]
	return len(state) > 0 && !bytes.HasPrefix(state, []byte(" Z")) && !bytes.HasPrefix(state, []byte(" X"))
}
