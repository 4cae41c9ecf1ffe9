//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/weft/weft/internal/source/mpitest"
)

// The sizes of the simulated jobs, and the targets for reading them.
const (
	fewMessages, moreMessages        = 200_000, 10
	moreTimeTarget, moreMemoryTarget = 11, 1.5
	haloRanks, haloNeighbours        = 16, 6
	wideRanks, wideSteps, wideBytes  = 4096, 100, 1e9
	// mostMessageRounds keeps the group within minutes.
	mostMessageRounds = 5
	workPerStep       = 20 * time.Microsecond
)

// pattern is a job that passes about as many messages as it is asked to.
type pattern struct {
	name    string
	ranks   int
	program func(r mpitest.Rank, messages int)
	// lacksRank leaves the last rank's file out.
	lacksRank bool
}

// All but the first are those that would have a matcher keep every message.
var patterns = []pattern{
	{"a halo exchange", haloRanks, func(r mpitest.Rank, n int) { exchangeHalos(r, n/haloRanks/haloNeighbours) }, false},
	{"a missing rank", 2, func(r mpitest.Rank, n int) { trade(r, n, 1) }, true},
	{"a tag for each", 2, func(r mpitest.Rank, n int) { trade(r, n, n) }, false},
	{"a request left open", 2, leaveOpen, false},
	{"a sender far ahead", 2, runAhead, false},
}

// exchangeHalos has some noise in its work, and a collective in every step.
func exchangeHalos(r mpitest.Rank, steps int) {
	const bytes, noise = 800, 1009
	for step := range steps {
		r.Range("stencil", workPerStep+time.Duration((step+1)*(r.Number+1)*7919%noise))
		var requests []mpitest.Request
		for tag, distance := range [haloNeighbours]int{1, -1, 3, -3, 7, -7} {
			from, to := (r.Number+r.Ranks-distance)%r.Ranks, (r.Number+r.Ranks+distance)%r.Ranks
			requests = append(requests, r.At(10).Irecv(from, tag), r.At(11).Isend(to, tag, bytes))
		}
		r.At(12).Wait(requests...)
		r.At(13).Allreduce(8)
	}
}

func trade(r mpitest.Rank, messages, tags int) {
	for i := range messages / 2 {
		r.Work(workPerStep)
		r.At(10).Sendrecv(1-r.Number, 1-r.Number, i%tags, 8)
	}
}

func leaveOpen(r mpitest.Rank, messages int) {
	open := r.AnySource().AnyTag().Irecv(1-r.Number, 1)
	trade(r, messages, 1)
	r.Wait(open, r.Isend(1-r.Number, 1, 8))
}

func runAhead(r mpitest.Rank, messages int) {
	if r.Number == 1 {
		r.Local("MPI_Win_fence", mpitest.OneSided, time.Duration(messages)*workPerStep)
	}
	for range messages {
		if r.Number == 0 {
			r.Work(workPerStep)
			r.At(10).Send(1, 0, 8)
		} else {
			r.At(11).Recv(0, 0)
		}
	}
}

// messages measures the matching of simulated jobs.
func (s *suite) messages() error {
	weft, err := s.buildWeft()
	if err != nil {
		return err
	}
	for _, p := range patterns {
		if err := s.moreMessages(weft, p); err != nil {
			return err
		}
	}
	return s.wideJob(weft)
}

// simulate returns the folder of the job's traces.
func (s *suite) simulate(p pattern, messages int) (string, error) {
	folder := filepath.Join(s.scratch, fmt.Sprint(p.name, messages))
	paths, err := mpitest.Job{Ranks: p.ranks, Latency: time.Microsecond}.Write(folder, func(r mpitest.Rank) { p.program(r, messages) })
	if err == nil && p.lacksRank {
		err = os.Remove(paths[p.ranks-1])
	}
	return folder, err
}

func (s *suite) moreMessages(weft string, p pattern) error {
	var folders [2]string
	for i, messages := range []int{fewMessages, moreMessages * fewMessages} {
		folder, err := s.simulate(p, messages)
		if err != nil {
			return err
		}
		folders[i] = folder
	}
	var cpu, peak [2][]float64
	for range min(s.rounds, mostMessageRounds) {
		for i, folder := range folders {
			r, err := readTrace(weft, 1, folder)
			if err != nil {
				return err
			}
			cpu[i] = append(cpu[i], r.cpu/1e9)
			peak[i] = append(peak[i], r.peakKiB*1024/1e6)
		}
	}
	work := fmt.Sprintf("Reading %d messages, %s: ", moreMessages*fewMessages, p.name)
	s.table = append(s.table,
		row{work + "CPU", "1", "s", median(cpu[1]), "a tenth of them", median(cpu[0]), moreTimeTarget, ""},
		row{work + "memory", "1", "MB", median(peak[1]), "a tenth of them", median(peak[0]), moreMemoryTarget, ""})
	return nil
}

func (s *suite) wideJob(weft string) error {
	folder, err := s.simulate(pattern{name: "wide", ranks: wideRanks, program: exchangeHalos}, wideSteps)
	if err != nil {
		return err
	}
	r, err := readTrace(weft, 2, folder)
	if err != nil {
		return err
	}
	work := fmt.Sprintf("Reading %d messages of %d ranks: ", wideRanks*wideSteps*haloNeighbours, wideRanks)
	s.table = append(s.table,
		row{work + "CPU", "2", "s", r.cpu / 1e9, "", 0, 0, ""},
		row{work + "memory", "2", "MB", r.peakKiB * 1024 / 1e6, "the limit", wideBytes / 1e6, 1, ""})
	return nil
}
