package cores

// Whose the threads are that no runtime announced.

import (
	"slices"
	"time"

	"github.com/weft/weft/internal/analysis/functions/code"
)

// Outsiders count if they did more than one part in so many of the running.
const outsiderRatio = 50

// Outsiders are threads that have one owner, and that no runtime shares work with.
type Outsiders struct {
	// Pool is nil unless samples show that a library started them.
	Pool    *code.Pool
	Threads int
	// Spinning is part of Running.
	Running, Spinning time.Duration
	// WereSampled says that samples show whose at least one of them is.
	WereSampled bool

	// cpus lists where they may run, or is empty for those of a crowd.
	cpus string
}

// addOutsiders adds some to those that have the same owner and CPUs.
func addOutsiders(all []Outsiders, more Outsiders) []Outsiders {
	i := slices.IndexFunc(all, func(o Outsiders) bool { return o.Pool == more.Pool && o.cpus == more.cpus })
	if i < 0 {
		if len(all) == mostSets {
			return all
		}
		return append(all, more)
	}
	all[i].Threads += more.Threads
	all[i].Running += more.Running
	all[i].Spinning += more.Spinning
	all[i].WereSampled = all[i].WereSampled || more.WereSampled
	return all
}

func (t *thread) asOutsider() Outsiders {
	runnable := t.total.Running + t.total.Queued
	worked := float64(min(t.worked, runnable)) / float64(max(runnable, 1))
	return Outsiders{
		Pool: t.pool, Threads: 1, Running: t.total.Running, Spinning: scale(t.total.Running, 1-worked),
		WereSampled: t.wasSampled, cpus: t.cpus,
	}
}

// outsidersOn returns, by owner, those of some processes that ran on some CPUs for long enough to crowd the rest.
func outsidersOn(cpus CPUs, processes []*Process) (all []Outsiders) {
	var running time.Duration
	for _, p := range processes {
		running += p.running
		for _, o := range p.outsiders {
			if allowed := parseCPUs(o.cpus); allowed != nil && cpus.includes(allowed) {
				o.cpus = ""
				all = addOutsiders(all, o)
			}
		}
	}
	return slices.DeleteFunc(all, func(o Outsiders) bool { return o.Running <= running/outsiderRatio })
}
