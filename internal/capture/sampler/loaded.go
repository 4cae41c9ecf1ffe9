package sampler

import (
	"path"
	"slices"
	"strings"
)

// These bound the files that are kept, and so the time that it takes to examine them.
const (
	mostPrograms  = 64
	mostLibraries = 512
)

// Loaded is the first files of code that the program and its descendants mapped, each once.
type Loaded struct {
	Programs, Libraries []string
}

// Loaded returns nothing unless stacks are sampled.
func (s *Sampler) Loaded() Loaded {
	if s.config.Hz == 0 {
		return Loaded{}
	}
	return s.loaded
}

// add takes a mapping of p's. The first after an exec is of the program.
func (l *Loaded) add(p *Process, file string) {
	isFile := path.IsAbs(file) && !strings.HasPrefix(file, "//")
	if !isFile {
		return
	}
	list, most := &l.Libraries, mostLibraries
	if p.awaitsProgram {
		list, most = &l.Programs, mostPrograms
	}
	p.awaitsProgram = false
	if len(*list) < most && !slices.Contains(*list, file) {
		*list = append(*list, file)
	}
}
