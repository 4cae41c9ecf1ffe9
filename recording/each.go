package recording

import (
	"time"

	"github.com/weft/weft/internal/replay"
	"github.com/weft/weft/xpti"
)

// ReplayEach is [ReplayWith] for subscribers whose results can be merged. It replays
// the files in parallel, each into a framework of its own.
//
// each is called once for every file, on up to GOMAXPROCS goroutines. It makes a framework,
// subscribes to it, and calls [File.Replay]. It is not called for a file that is known
// to have no process of the chosen ranks. The merge that it returns, unless that is nil, is
// called on the calling goroutine. Only a bounded number of files wait for their merges.
//
// Merges come in an order that depends on neither the order of paths nor the number of cores:
// by the rank of a file's first process, with unranked files last; then by the start of the file,
// the host and PID of that process, the size of the file, and at last its path.
//
// The summary is what ReplayWith gives for the files in that order. The first error in that order,
// whether of each, of File.Replay or of a merge, ends the replay and is returned. A panic in each
// is raised again on the calling goroutine. No call of each is running when ReplayEach returns.
func ReplayEach(options ReplayOptions, each func(*File) (merge func() error, err error), paths ...string) (Summary, error) {
	eachFile := func(file *replay.File) (func() error, error) {
		return each(&File{Path: file.Path, Index: file.Index, Start: file.Start, file: file})
	}
	return published(replay.Each(replay.Options(options), eachFile, paths))
}

// File is one of the files of [ReplayEach].
type File struct {
	// Path is as it was given, or found in a folder.
	Path string
	// Index is the place of the file in the order of the merges, from 0.
	Index int
	// Start is what all times count from: the start of the earliest file.
	Start time.Time

	file *replay.File
}

// Replay notifies the subscribers of a framework of what is in the file, on the calling
// goroutine. It may be called once, before the function that was given f returns.
func (f *File) Replay(into *xpti.Framework) error { return f.file.Replay(into) }
