// Package excerpt reads the source lines around a place in a program.
//
// A trace may come from anyone, and its page may go to anyone. So a path from a trace is never opened.
// It is only compared with the paths of the regular files beneath one folder, hidden ones excepted.
package excerpt

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

const (
	around       = 5 // lines on each side
	maxLineBytes = 240
	maxFileBytes = 64 << 20 // that are read to reach a line
)

// An Excerpt is some lines of a file. They are not escaped.
type Excerpt struct {
	Path  string // beneath the folder
	First int    // the number of the first line
	Lines []string
}

// A Folder is where sources are looked for.
type Folder struct {
	root  *os.Root
	paths map[string][]string // of its files, by their last element
}

// Open lists the files beneath dir. It follows no link, and passes over folders that it may not read.
func Open(dir string) (*Folder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the folder of sources: %w", err)
	}
	f := &Folder{root, make(map[string][]string)}
	f.list(".")
	return f, nil
}

func (f *Folder) list(dir string) {
	entries, _ := fs.ReadDir(f.root.FS(), dir) // what it could read is of use
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case strings.HasPrefix(name, "."):
		case entry.IsDir():
			f.list(path.Join(dir, name))
		case entry.Type().IsRegular():
			f.paths[name] = append(f.paths[name], path.Join(dir, name))
		}
	}
}

// Close lets go of the folder.
func (f *Folder) Close() error { return f.root.Close() }

// Around returns the lines around one of a file, whose path is as the trace has it. An error tells a reader why there are none.
func (f *Folder) Around(file string, line int) (Excerpt, error) {
	found, err := f.find(file)
	if err != nil {
		return Excerpt{}, err
	}
	// It must not block if the file has become a pipe since it was listed.
	source, err := f.root.OpenFile(found, os.O_RDONLY|withoutWaiting, 0)
	if err != nil {
		return Excerpt{}, fmt.Errorf("%s cannot be read", found)
	}
	defer source.Close()
	if info, err := source.Stat(); err != nil || !info.Mode().IsRegular() {
		return Excerpt{}, fmt.Errorf("%s is not a regular file", found)
	}
	e := Excerpt{Path: found, First: max(1, line-around)}
	if err := e.read(source, line); err != nil {
		return Excerpt{}, fmt.Errorf("%s %w", found, err)
	}
	return e, nil
}

// find returns the file whose path shares the longest end with a traced one. One of the two must be the
// end of the other: lib/util.c is not /build/src/util.c, even if no other file has that name.
func (f *Folder) find(traced string) (string, error) {
	traced = strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(traced, `\`, "/")), "/")
	var best []string
	longest := 0
	for _, candidate := range f.paths[path.Base(traced)] {
		if !endsWith(traced, candidate) && !endsWith(candidate, traced) {
			continue
		}
		shared := min(len(traced), len(candidate))
		if shared > longest {
			best, longest = nil, shared
		}
		if shared == longest {
			best = append(best, candidate)
		}
	}
	switch len(best) {
	case 0:
		return "", fmt.Errorf("no file in the folder has a path that fits %s", path.Base(traced))
	case 1:
		return best[0], nil
	default:
		return "", fmt.Errorf("it could be %s or %s", best[0], best[1])
	}
}

func endsWith(whole, end string) bool { return strings.HasSuffix("/"+whole, "/"+end) }

// read returns an error that goes on from the name of the file.
func (e *Excerpt) read(source io.Reader, line int) error {
	limited := &io.LimitedReader{R: source, N: maxFileBytes}
	lines := bufio.NewScanner(limited)
	lines.Buffer(nil, maxFileBytes+1)
	count := 0
	for count-around < line && lines.Scan() {
		count++
		if bytes.IndexByte(lines.Bytes(), 0) >= 0 {
			return errors.New("is not text")
		}
		if count >= e.First {
			e.Lines = append(e.Lines, shortLine(lines.Bytes()))
		}
	}
	switch {
	case lines.Err() != nil:
		return errors.New("cannot be read")
	case limited.N == 0:
		return errors.New("is too large")
	case count < line:
		return fmt.Errorf("ends before line %d, so it is not the file that was compiled", line)
	}
	return nil
}

func shortLine(line []byte) string {
	if len(line) <= maxLineBytes {
		return string(line)
	}
	return strings.ToValidUTF8(string(line[:maxLineBytes]), "") + "..."
}
