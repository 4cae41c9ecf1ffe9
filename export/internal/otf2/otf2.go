// Package otf2 writes an OTF2 archive, laid out as Score-P does it.
//
// An event of OTF2 says things that are known only later: whether its span will nest, which threads
// its team will have, and whether the other side of its message is in the export. So there are two passes.
//
//  1. A collector writes what is shown of each process to a log on disk, with IDs that are the process's own.
//     What it learns later, it patches into the log. Files are collected in parallel.
//  2. In the order of the files, the catalog gives global IDs to what each process has defined.
//  3. Once all are known, the logs are turned into files of events, in parallel again. The definitions
//     come last, since they count those events.
//
// So the bytes do not depend on the number of cores, and memory follows the names, the locations and the
// communicators, but not the events.
package otf2

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/subscriber"
)

// Archive is a subscriber that is not safe for concurrent use, but for NewPart and Abandon.
type Archive struct {
	*collector
	catalog *catalog
}

// New makes dir if need be. Until Finish, files are in a hidden folder in it.
func New(dir string, selection subscriber.Selection) (*Archive, error) {
	folder, err := newFolder(dir)
	if err != nil {
		return nil, err
	}
	c := newCatalog()
	return &Archive{newCollector(folder, selection, 0, c.add), c}, nil
}

// NewPart returns the share of a file after the first, which has a number from 1.
func (a *Archive) NewPart(number int) spans.Part {
	var results []*collected
	part := newCollector(a.folder, a.selection, number, func(c *collected) { results = append(results, c) })
	return spans.Part{Subscriber: part, Close: func() func() error {
		part.closeAll()
		anyShown := part.AnyShown
		return func() error {
			a.closeAll()
			a.AnyShown = a.AnyShown || anyShown
			for _, result := range results {
				a.catalog.add(result)
			}
			return nil // Finish reports what could not be written
		}
	}}
}

// Finish puts the archive in place of an earlier one, and returns what it cannot show. Abandon must follow.
func (a *Archive) Finish(summary recording.Summary) (notes []string, err error) {
	a.closeAll()
	c := a.catalog
	if err := cmp.Or(c.err, c.arrange()); err != nil {
		return nil, err
	}
	if err := a.writeAllEvents(); err != nil {
		return nil, err
	}
	for _, p := range c.processes {
		c.tally.add(&p.tally)
	}
	from, _ := a.selection.Window()
	if err := writeDefinitions(a.folder, c, summary, from); err != nil {
		return nil, err
	}
	return c.tally.notes(), a.folder.publish()
}

// writeAllEvents shares out the processes. A worker changes only the one that it has, and only reads the catalog.
func (a *Archive) writeAllEvents() error {
	processes := a.catalog.processes
	errs := make([]error, runtime.GOMAXPROCS(0))
	var taken atomic.Int64
	var workers sync.WaitGroup
	for worker := range errs {
		workers.Go(func() {
			for errs[worker] == nil {
				next := int(taken.Add(1)) - 1
				if next >= len(processes) {
					return
				}
				errs[worker] = writeEvents(a.folder, a.catalog, processes[next])
			}
		})
	}
	workers.Wait()
	return cmp.Or(errs...)
}

// Abandon removes what has not been put in place. Parts, or Finish, may still be running, and then fail.
func (a *Archive) Abandon() { a.folder.remove() }
