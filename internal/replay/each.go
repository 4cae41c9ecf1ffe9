package replay

import (
	"cmp"
	"errors"
	"time"

	"github.com/weft/weft/xpti"
)

// File is one file on its way through [Each].
type File struct {
	Path  string
	Index int       // in the order of merging
	Start time.Time // what the times of all files count from

	source  *source
	options Options
	tally   *tally // nil until the file is replayed
	err     error
}

// Replay plays the file on the calling goroutine.
func (f *File) Replay(into *xpti.Framework) error {
	if f.tally != nil {
		return errors.New(f.Path + " has been replayed already")
	}
	p := newPlayer(into, f.options, f.Start, f.source)
	f.tally = p.tally
	f.err = f.source.failure(p.play(f.Path, f.source.read))
	p.shared.Finish()
	return f.err
}

// Each calls each for every file on a worker, and then what that returns on the calling
// goroutine, in the canonical order of the files.
func Each(options Options, each func(*File) (merge func() error, err error), paths []string) (Summary, error) {
	files, err := survey(paths, options, canonical)
	if err != nil {
		return Summary{}, err
	}
	defer files.close()

	total := files.newTally()
	work := func(index int) (finish func() error) {
		s := files.sources[index]
		defer s.finish()
		file := &File{Path: s.path, Index: index, Start: files.start, source: s, options: files.options}
		merge, err := each(file)
		return func() error {
			if file.tally != nil {
				total.merge(file.tally)
			}
			if err := cmp.Or(err, file.err); err != nil || merge == nil {
				return err
			}
			return merge()
		}
	}
	err = runWorkers(plan{sizes: files.sizes(), work: work, tick: files.tellProgress, interrupt: files.close})
	return total.summary(files.options.Ranks), cmp.Or(err, total.checkChoice())
}
