//go:build linux

// Command bench measures weft beside its peers, in one run, and prints one
// table. `make bench` fetches the peers and runs it; docs/performance.md gives
// the method.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"strconv"
	"time"
)

// suite is what the groups of measurements share.
type suite struct {
	peers   string // the folder that the peers are unpacked in
	scratch string
	rounds  int
	table   table
}

var groups = []struct {
	name string
	run  func(*suite) error
}{
	{"core", (*suite).core},
	{"recorded", (*suite).recorded},
	{"otel", (*suite).openTelemetry},
	{"projection", (*suite).projection},
	{"openmp", (*suite).openMP},
	{"libgomp", (*suite).libgomp},
	{"kokkos", (*suite).kokkos},
	{"nvtx", (*suite).nvtx},
	{"mpi", (*suite).mpi},
	{"dispatcher", (*suite).dispatcher},
	{"header", (*suite).header},
	{"sycl", (*suite).sycl},
	{"first", (*suite).firstRecording},
	{"slowdown", (*suite).slowdown},
	{"sampling", (*suite).sampling},
	{"long", (*suite).long},
	{"memory", (*suite).memory},
	{"reading", (*suite).reading},
	{"jobs", (*suite).jobs},
	{"messages", (*suite).messages},
	{"findings", (*suite).findings},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) == 5 && os.Args[1] == "worker" {
		threads, err := strconv.Atoi(os.Args[3])
		if err = cmp.Or(err, worker(os.Args[2], threads, os.Args[4])); err != nil {
			log.Fatal("bench: ", err)
		}
		return
	}
	s := new(suite)
	flag.StringVar(&s.peers, "peers", "", "the `folder` that scripts/install-peers filled")
	flag.IntVar(&s.rounds, "rounds", 21, "how often to measure each thing; the median counts")
	only := flag.String("only", "", "run only the groups that match this `regexp`")
	profile := flag.String("profile", "", "measure nothing, and write a profile for the compiler to this `file`")
	flag.Parse()
	err := s.run(*only, *profile)
	missed := len(s.table) > 0 && s.table.print(os.Stdout) > 0 // what was measured before an error still stands
	if err != nil {
		log.Fatal("bench: ", err)
	}
	if missed {
		os.Exit(1)
	}
}

func (s *suite) run(only, profile string) error {
	chosen, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	if s.rounds < 1 {
		return fmt.Errorf("-rounds must be at least 1, not %d", s.rounds)
	}
	if err := checkSampling(); err != nil {
		return err
	}
	if s.scratch, err = os.MkdirTemp("", "weft-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(s.scratch)
	if profile != "" {
		return s.writeProfile(profile)
	}
	for _, group := range groups {
		if chosen.MatchString(group.name) {
			log.Print(time.Now().Format(time.TimeOnly), " measuring ", group.name)
			if err := group.run(s); err != nil {
				return fmt.Errorf("%s: %w", group.name, err)
			}
		}
	}
	if len(s.table) == 0 {
		return fmt.Errorf("no group matches %q", only)
	}
	return nil
}
