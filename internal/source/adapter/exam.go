package adapter

import (
	"bufio"
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// Grade says how a finding bears on tracing.
type Grade uint8

// The grades.
const (
	Fine    Grade = iota
	Limited       // something is absent or second best
	Broken
	Undecided // only a run can tell
)

// Finding is one line of the doctor's answer. Unless it is fine, its text has the remedy.
type Finding struct {
	Grade         Grade
	Subject, Text string
}

// Lab really tries things for an examiner.
type Lab interface {
	// Locate returns the path that the loader finds for a library's name, or "".
	Locate(library string) string

	// Trial builds and records a C program. It returns an error unless that raises an event.
	Trial(source string, flags ...string) error
}

// ErrNotTried is in the error of a trial that says nothing of weft, since its program could not be made.
var ErrNotTried = errors.New("not tried")

// Exam is the doctor's look at this machine, or at one program.
type Exam struct {
	*Launch
	Lab
	Objects  []string // the program, and the libraries that it loads as it starts
	Findings []Finding
}

// Find adds a finding.
func (e *Exam) Find(grade Grade, subject, format string, args ...any) {
	e.Findings = append(e.Findings, Finding{grade, subject, fmt.Sprintf(format, args...)})
}

// Try adds the finding of a trial, and returns false if it showed a fault.
func (e *Exam) Try(subject, source string, flags ...string) bool {
	switch err := e.Trial(source, flags...); {
	case err == nil:
		e.Find(Fine, subject, "a trial program was recorded")
	case errors.Is(err, ErrNotTried):
		e.Find(Limited, subject, "%v", err)
	default:
		e.Find(Broken, subject, "%v", err)
		return false
	}
	return true
}

// First returns the first path that fits, or "".
func First(paths []string, fits func(path string) bool) string {
	if i := slices.IndexFunc(paths, fits); i >= 0 {
		return paths[i]
	}
	return ""
}

// Called returns a test for the paths of libraries with one of these stems.
// Python wheels rename their copies, as in libgomp-a34b3233.so.1.
func Called(stems ...string) func(path string) bool {
	return func(path string) bool {
		stem, _, _ := strings.Cut(filepath.Base(path), ".")
		stem, _, _ = strings.Cut(stem, "-")
		return slices.Contains(stems, stem)
	}
}

// Defines reports whether a program or a library has a symbol that is not weak.
func Defines(file *elf.File, name string) bool {
	// A table that is absent tells nothing.
	static, _ := file.Symbols()
	dynamic, _ := file.DynamicSymbols()
	return slices.ContainsFunc(slices.Concat(static, dynamic), func(s elf.Symbol) bool {
		return s.Name == name && s.Section != elf.SHN_UNDEF && elf.ST_BIND(s.Info) != elf.STB_WEAK
	})
}

// FileDefines is Defines for a path, which need not be that of an ELF file.
func FileDefines(path, name string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return Defines(file, name)
}

// Mentions returns a test for ELF files that have text among their constants.
func Mentions(text string) func(path string) bool {
	return func(path string) bool {
		file, err := elf.Open(path)
		if err != nil {
			return false
		}
		defer file.Close()
		section := file.Section(".rodata")
		return section != nil && contains(section.Open(), []byte(text))
	}
}

// searchWindow is how many bytes are searched at a time. A program may have gigabytes of constants.
const searchWindow = 64 << 10

// contains searches as far as r can be read, for a text that is shorter than searchWindow.
func contains(r io.Reader, text []byte) bool {
	buffered := bufio.NewReaderSize(r, searchWindow)
	for {
		window, err := buffered.Peek(searchWindow)
		if bytes.Contains(window, text) {
			return true
		}
		if err != nil {
			return false
		}
		_, _ = buffered.Discard(len(window) - len(text)) // the text may lie across the window's end
	}
}
