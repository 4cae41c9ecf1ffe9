package cores

import (
	"cmp"
	"slices"
)

// Go is the runtime of a Go program. It runs only so many goroutines at once. On a busy machine more of its
// threads wait for a CPU, but only to return from a system call, or to find no work and sleep again.
type Go struct {
	// MaxProcs is 0 if it is not known. By default it is no more than the CPUs that the process may use.
	MaxProcs int
}

// mostAtOnce returns 0, for no limit, if g is nil.
func (g *Go) mostAtOnce(cpus CPUs) int {
	if g == nil {
		return 0
	}
	return cmp.Or(g.MaxProcs, cpus.Count())
}

// hasOnlyOwnThreads is false if a team or a library has some, as through cgo.
func (p *Process) hasOnlyOwnThreads() bool {
	return p.WidestTeam <= 1 && !slices.ContainsFunc(p.outsiders, func(o Outsiders) bool { return o.Pool != nil })
}

func areAllGo(processes []*Process) bool {
	return !slices.ContainsFunc(processes, func(p *Process) bool { return p.ofGo == nil })
}
