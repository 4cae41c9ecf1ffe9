// Package mpitest simulates an MPI job in virtual time, and writes the trace files that its ranks
// would have. It is for tests and benchmarks that need exact times, many ranks or several hosts.
//
//	paths, err := mpitest.Job{Ranks: 2}.Write(dir, func(r mpitest.Rank) {
//		if r.Number == 0 {
//			r.Range("solve", time.Second)
//			r.At(10).Send(1, 7, 800)
//		} else {
//			r.At(20).Recv(0, 7)
//		}
//	})
//
// Every rank calls MPI_Init at time 0, and MPI_Finalize after the program. Ranks are always those of the world.
// Ranks that can never go on are killed in their calls, and so is every other rank that then waits in MPI_Finalize.
package mpitest

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"time"
)

// Job describes a job. Only Ranks is needed.
type Job struct {
	Ranks int
	// Latency is the time that a message or a collective takes once its ranks are ready. Other calls take none.
	Latency time.Duration
	// Host places a rank. If it is nil, all share a host whose clock is right.
	Host func(rank int) Host
	// Start is when the job begins, from some fixed moment. ID is what the launcher calls it, or 0.
	Start time.Duration
	ID    uint64
	// KillAfter is for how long a job hangs before it is killed.
	KillAfter time.Duration
}

// Host is a machine and its clock.
type Host struct {
	Name string
	// Offset is how far its clock is ahead at the start of the job.
	Offset time.Duration
	// Drift is how much it gains, such as 1e-4 for 100 ppm.
	Drift float64
	// Wander, unless it is nil, adds to what the clock has gained by some time. The clock must not run backwards.
	Wander func(time.Duration) time.Duration
}

// EagerLimit is the most bytes that a send delivers without waiting for its receive to be posted.
const EagerLimit = 64 << 10

// File is the source file of every call.
const File = "app.c"

// simulation runs one rank at a time.
type simulation struct {
	Job
	ranks       []*process
	channels    map[channel]*queue
	collectives map[[2]uint64]*meeting // by communicator and sequence, until all have entered
}

// Write runs program on every rank, and writes N.weft into dir for rank N. It returns their paths, by rank.
func (j Job) Write(dir string, program func(Rank)) (paths []string, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	s := &simulation{Job: j, channels: make(map[channel]*queue), collectives: make(map[[2]uint64]*meeting)}
	for number := range j.Ranks {
		host := Host{Name: "node"}
		if j.Host != nil {
			host = j.Host(number)
		}
		paths = append(paths, filepath.Join(dir, fmt.Sprint(number, ".weft")))
		s.ranks = append(s.ranks, newProcess(s, number, newFile(paths[number], number, &j, host)))
	}
	s.run(program)

	var latest time.Duration
	for _, p := range s.ranks {
		latest = max(latest, p.now)
	}
	for _, p := range s.ranks {
		if !p.finished {
			p.now = latest + j.KillAfter
		}
		err = cmp.Or(err, p.file.finish(p.now))
	}
	return paths, err
}

var errKilled = errors.New("the rank was killed")

func (s *simulation) run(program func(Rank)) {
	resume := make([]func() (struct{}, bool), len(s.ranks))
	for i, p := range s.ranks {
		next, kill := iter.Pull(func(yield func(struct{}) bool) { p.live(program, yield) })
		defer kill()
		resume[i] = next
	}
	for moved := true; moved; {
		moved = false
		for i, p := range s.ranks {
			if !p.finished && (p.canGoOn == nil || p.canGoOn()) {
				resume[i]()
				moved = true
			}
		}
	}
}

// process is the state of a rank.
type process struct {
	*simulation
	Number int
	now    time.Duration
	file   *file

	yield    func(struct{}) bool
	canGoOn  func() bool
	finished bool

	scheduling  scheduling
	lastRequest uint64
	sequences   map[uint64]uint64 // of collectives, by communicator
}

func newProcess(s *simulation, number int, f *file) *process {
	return &process{simulation: s, Number: number, file: f, sequences: make(map[uint64]uint64)}
}

func (p *process) live(program func(Rank), yield func(struct{}) bool) {
	defer func() {
		if cause := recover(); cause != nil && cause != errKilled { //nolint:errorlint // it is never wrapped
			panic(cause)
		}
	}()
	p.yield = yield
	r := Rank{process: p, line: 1}.describe(1, p.Ranks, fmt.Sprint("0-", p.Ranks-1), "-")
	r.Local("MPI_Init", initCall, 0)
	program(r)
	r.At(2).collective("MPI_Finalize", finalizeCall, none, 0, everyone)
	p.finished = true
}

// block lets the other ranks run until this one can go on.
func (p *process) block(canGoOn func() bool) {
	if canGoOn() {
		return
	}
	p.canGoOn = canGoOn
	if !p.yield(struct{}{}) {
		panic(errKilled)
	}
}
