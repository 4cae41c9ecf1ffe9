//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/weft/weft/recording"
)

// planted is a problem of examples/planted, and the kind of finding that it must give.
type planted struct{ problem, kind string }

var (
	plantedInOpenMP = []planted{
		{"imbalance", "imbalance"}, {"contention", "contention"}, {"serial", "serial"}, {"single", "serial"},
		{"chain", "serial"}, {"outlier", "outlier"}, {"tiny_regions", "tiny_work"}, {"tiny_tasks", "tiny_work"},
	}
	plantedInKokkos = []planted{
		{"imbalance", "imbalance"}, {"serial", "serial"}, {"outlier", "outlier"}, {"tiny_kernels", "tiny_work"},
		{"repeated_copy", "repeated_copy"}, {"leak", "leak"}, {"churn", "churn"},
	}
)

type finding struct {
	Kind, Name string
	Cost       float64 `json:"cost_ns"`
	Bytes      float64
}

// findings checks that each planted problem gives its finding and no other, within
// 10% of its cost, and that its fixed twin gives none. The buffers are of the default size.
func (s *suite) findings() error {
	weft, err := s.buildWeft()
	if err != nil {
		return err
	}
	openMP, err := s.compile("clang-19", "planted-openmp", "-fopenmp", "../examples/planted/openmp.c")
	if err != nil {
		return err
	}
	kokkos, err := s.compile("g++", "planted-kokkos", "-fopenmp", "-std=c++14", "-isystem/usr/include/trilinos",
		"../examples/planted/kokkos.cpp", "-ltrilinos_kokkoscore", "-ldl", "-pthread")
	if err != nil {
		return err
	}
	return cmp.Or(s.judge(weft, "OpenMP", openMP, plantedInOpenMP), s.judge(weft, "Kokkos", kokkos, plantedInKokkos))
}

func (s *suite) judge(weft, runtime, program string, problems []planted) error {
	for _, p := range problems {
		var errors []float64
		for range min(s.rounds, 3) {
			cost, found, err := s.diagnose(weft, program, p.problem)
			if err != nil {
				return err
			}
			_, left, err := s.diagnose(weft, program, p.problem, "fixed")
			if err != nil {
				return err
			}
			if len(found) != 1 || found[0].Kind != p.kind || !strings.HasPrefix(found[0].Name, p.problem) || len(left) > 0 {
				log.Printf("%s, %s: found %+v, and in its fixed twin %+v", runtime, p.problem, found, left)
				errors = append(errors, math.Inf(1))
			} else {
				errors = append(errors, 100+100*math.Abs(cmp.Or(found[0].Cost, found[0].Bytes)/cost-1))
			}
		}
		s.table = append(s.table, row{"Finding, with its error: " + runtime + ", " + p.problem, "2", "%", median(errors), "planted", 100, 1.1, ""})
	}
	return nil
}

// diagnose returns the cost that a program says it planted, and what weft finds.
func (s *suite) diagnose(weft, program string, args ...string) (cost float64, found []finding, err error) {
	var said strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &said, os.Stderr
	trace, err := recordTo(cmd, recording.Options{Output: filepath.Join(s.scratch, "planted.weft")})
	if err != nil {
		return 0, nil, err
	}
	text, err := exec.Command(weft, "report", "--json", trace).Output()
	if err != nil {
		return 0, nil, fmt.Errorf("weft report: %w", err)
	}
	var report struct{ Findings []finding }
	cost, err = strconv.ParseFloat(strings.TrimSpace(said.String()), 64)
	err = cmp.Or(err, json.Unmarshal(text, &report))
	return cost, report.Findings, err
}
