package page

import (
	"fmt"

	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/report/internal/excerpt"
	"github.com/weft/weft/report/model"
)

const maxSources = 100

// source is the lines around a finding's place, or else why there are none.
type source struct {
	Path    string   `json:"path,omitempty"`
	First   int      `json:"first,omitempty"`
	Line    int      `json:"line,omitempty"`
	Lines   []string `json:"lines,omitempty"`
	Missing string   `json:"missing,omitempty"`
}

// readSources returns an entry for each finding. It is nil if that has no place, or dir is empty.
func readSources(dir string, findings []model.Finding) ([]*source, error) {
	sources := make([]*source, len(findings))
	if dir == "" {
		return sources, nil
	}
	folder, err := excerpt.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	for i, f := range findings {
		switch {
		case f.Place == model.Place{}:
		case f.File == "" || f.Line <= 0:
			sources[i] = &source{Missing: "the trace has no line for this location"}
		case i >= maxSources:
			sources[i] = &source{Missing: fmt.Sprintf("only the first %d findings have it", maxSources)}
		default:
			sources[i] = readSource(folder, f.Place)
		}
	}
	return sources, nil
}

func readSource(folder *excerpt.Folder, p model.Place) *source {
	e, err := folder.Around(p.File, p.Line)
	if err != nil {
		return &source{Missing: shorten(err.Error())}
	}
	s := &source{Path: shorten(e.Path), First: e.First, Line: p.Line}
	for _, line := range e.Lines {
		s.Lines = append(s.Lines, asCode(line))
	}
	return s
}

// asCode spells out what is not visible, but for tabs. Unlike in a name, a backslash stays one.
func asCode(line string) string {
	var code []byte
	for _, letter := range line {
		if letter == '\t' {
			code = append(code, '\t')
		} else {
			code = append(code, safetext.Printable(string(letter))...)
		}
	}
	return string(code)
}
