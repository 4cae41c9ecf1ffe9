//go:build linux

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/weft/weft/report"
)

const (
	megabyte        = 1e6
	largeDebugBytes = 237 * megabyte
	privateTarget   = 30  // MB
	peakTarget      = 100 // MB

	// settling is longer than the recorder keeps what it has read of debug information.
	settling = 3 * time.Second
)

// memory records a program with much debug information, all of whose units are needed.
func (s *suite) memory() error {
	weft, err := s.buildWeft()
	if err != nil {
		return err
	}
	program, units, err := s.buildLarge()
	if err != nil {
		return err
	}
	defer os.Remove(program)
	size, err := debugBytes(program)
	if err != nil {
		return err
	}
	if size < largeDebugBytes {
		return fmt.Errorf("the program has only %.0f bytes of debug information", size)
	}
	trace := filepath.Join(s.scratch, "large.weft")
	if err := buildProbes(weft); err != nil {
		return err
	}
	s.table = append(s.table, row{work: fmt.Sprintf("Large program: debug information, in %d units", units), threads: "1", unit: "MB", weft: size / megabyte})
	if err := s.measureRank("Large program", weft, trace, program, units, false); err != nil {
		return err
	}
	if _, err := runPlain(exec.Command("objcopy", "--compress-debug-sections=zlib", program)); err != nil {
		return err
	}
	return s.measureRank("Large program, compressed", weft, trace, program, units, true)
}

// buildLarge links copies of one object file, each with names of its own, so that the
// linker can merge no more of their strings than in a real program.
func (s *suite) buildLarge() (program string, units int, err error) {
	first, err := s.compile("g++", "unit.o", "-c", "-fopenmp", "native/unit.cpp")
	if err != nil {
		return "", 0, err
	}
	object, err := os.ReadFile(first)
	if err != nil {
		return "", 0, err
	}
	var objects []string
	defer func() {
		for _, path := range objects {
			os.Remove(path)
		}
	}()
	// link returns the size of the debug information.
	link := func(units int) (float64, error) {
		for len(objects) < units {
			name := fmt.Sprintf("unit%04d", len(objects))
			path := filepath.Join(s.scratch, name+".o")
			objects = append(objects, path)
			if err := os.WriteFile(path, bytes.ReplaceAll(object, []byte("unit0000"), []byte(name)), 0o600); err != nil {
				return 0, err
			}
		}
		program, err = s.compile("gcc", "large", append(objects[:units:units], "native/waits.c", "-fopenmp", "-lstdc++")...)
		if err != nil {
			return 0, err
		}
		return debugBytes(program)
	}
	one, err := link(1)
	if err != nil {
		return "", 0, err
	}
	const sample = 11
	several, err := link(sample)
	if err != nil {
		return "", 0, err
	}
	each := (several - one) / (sample - 1)
	units = int((largeDebugBytes-one)/each) + 2
	_, err = link(units)
	return program, units, err
}

func debugBytes(path string) (total float64, err error) {
	f, err := elf.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	for _, section := range f.Sections {
		if strings.HasPrefix(section.Name, ".debug_") {
			total += float64(section.Size)
		}
	}
	return total, nil
}

// measureRank reads the memory of weft's processes while the program waits, once every region has its line.
// So much compressed debug information is read for constructs, but not for samples.
func (s *suite) measureRank(work, weft, trace, program string, regions int, isCompressed bool) (err error) {
	cmd := exec.Command(weft, "record", "-o", trace, program)
	cmd.Stderr = os.Stderr
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, input.Close(), cmd.Wait()) }()
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		return fmt.Errorf("%s did not start: %w", program, err)
	}
	if err := awaitLines(weft, trace, regions, !isCompressed); err != nil {
		return err
	}
	time.Sleep(settling)

	processes := ownProcesses(cmd.Process.Pid)
	if !hasRecorder(processes) {
		return fmt.Errorf("none of %v is the recorder", processes)
	}
	add := func(what string, g gauge, limit float64, of ...process) error {
		total, err := g.bytes(of...)
		r := row{work: work + ": " + what, threads: "1", unit: "MB", weft: total / megabyte}
		if limit > 0 {
			r.peer, r.theirs, r.target = "the limit", limit, 1
		}
		s.table = append(s.table, r)
		return err
	}
	err = add("private memory of a rank", private, privateTarget, processes...)
	for _, p := range processes {
		err = cmp.Or(err, add("private memory of "+p.name, private, 0, p))
	}
	peakLimit := float64(peakTarget)
	if isCompressed {
		peakLimit = 0
	}
	return cmp.Or(err, add("peak memory of a rank", peakResident, peakLimit, processes...))
}

// sampledUnits counts those that have a function among the samples.
func sampledUnits(result *report.Result, needsLine bool) int {
	unitName := regexp.MustCompile(`^unit\d+`)
	units := make(map[string]bool)
	for _, f := range result.Functions {
		if unit := unitName.FindString(f.Name); unit != "" && (f.Line > 0 || !needsLine) {
			units[unit] = true
		}
	}
	return len(units)
}

// awaitLines returns when a trace that is being written has so many regions with a line, and
// samples of their units, since naming samples takes memory of its own.
func awaitLines(weft, trace string, regions int, samplesHaveLines bool) error {
	const patience, pause = 5 * time.Minute, 500 * time.Millisecond
	var found, sampled int
	for start := time.Now(); time.Since(start) < patience; time.Sleep(pause) {
		text, _ := exec.Command(weft, "report", "--json", trace).Output() // it may have nothing to read yet
		var result report.Result
		if json.Unmarshal(text, &result) != nil {
			continue
		}
		found = 0
		for _, span := range result.Spans {
			if span.Kind == "parallel" && span.Line > 0 {
				found++
			}
		}
		const leastShare = 0.9
		sampled = sampledUnits(&result, samplesHaveLines)
		if found == regions && float64(sampled) >= leastShare*float64(regions) {
			return nil
		}
	}
	return fmt.Errorf("of %d units, %d have a region with a line, and %d have samples", regions, found, sampled)
}
