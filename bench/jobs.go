//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// The sizes of what is read, and the targets for it.
const (
	busyRanks, twoCoresTarget = 8, 1 / 1.8
	manyRanks, manyRanksBytes = 4096, 500e6
	manyNames, nameBytes      = 1_000_000, 600
)

// jobs measures the reading of many files, and of many names.
func (s *suite) jobs() error {
	weft, err := s.buildWeft()
	if err != nil {
		return err
	}
	o := openMP{suite: s}
	if o.program, err = s.compile("clang-19", "regions", "-fopenmp", "native/regions.c"); err != nil {
		return err
	}
	if err := s.twoCores(weft, o); err != nil {
		return err
	}
	if err := s.manyRanks(weft, o); err != nil {
		return err
	}
	return s.manyNames(weft)
}

// keepJob records the mixed program once for each rank, and returns the folder.
func (o openMP) keepJob(name string, ranks, regions int) (string, error) {
	folder := filepath.Join(o.scratch, name)
	if err := os.Mkdir(folder, 0o777); err != nil {
		return "", err
	}
	mixed := shapes[1]
	mixed.regions = regions
	for rank := range ranks {
		cmd := o.command(mixed, fmt.Sprint("PMI_RANK=", rank), fmt.Sprint("PMI_SIZE=", ranks))
		if _, err := o.keep(filepath.Join(name, fmt.Sprint(rank, ".weft")), cmd); err != nil {
			return "", err
		}
	}
	return folder, nil
}

func (s *suite) twoCores(weft string, o openMP) error {
	job, err := o.keepJob("busy", busyRanks, shapes[1].regions/2)
	if err != nil {
		return err
	}
	wallOn := func(cores int) measurement {
		return func(int) (sample, error) {
			r, err := readTrace(weft, cores, job)
			return sample{ns: r.wall}, err
		}
	}
	all, err := s.takeTurns(1, wallOn(2), wallOn(1))
	if err != nil {
		return err
	}
	two, one := medianRound(all[0], all[1])
	work := fmt.Sprintf("Reading %d files: wall time", busyRanks)
	s.table = append(s.table, row{work, "2", "s", two.ns / 1e9, "one core", one.ns / 1e9, twoCoresTarget, ""})
	return nil
}

func (s *suite) manyRanks(weft string, o openMP) error {
	const regions = 100
	job, err := o.keepJob("many", manyRanks, regions)
	if err != nil {
		return err
	}
	r, err := readTrace(weft, 2, job)
	if err != nil {
		return err
	}
	work := fmt.Sprintf("Reading %d ranks: ", manyRanks)
	s.table = append(s.table,
		row{work + "wall time", "2", "s", r.wall / 1e9, "", 0, 0, ""},
		row{work + "memory", "2", "MB", r.peakKiB * 1024 / 1e6, "the limit", manyRanksBytes / 1e6, 1, ""})
	return nil
}

func (s *suite) manyNames(weft string) error {
	program, err := s.compileKokkos("names")
	if err != nil {
		return err
	}
	trace, err := s.keep("names.weft", exec.Command(program, strconv.Itoa(manyNames)))
	if err != nil {
		return err
	}
	r, err := readTrace(weft, 2, "--top", "10", trace)
	if err != nil {
		return err
	}
	s.table = append(s.table, row{"Reading a million names: memory for each", "2", "B", r.peakKiB * 1024 / manyNames, "the limit", nameBytes, 1, ""})
	return nil
}
