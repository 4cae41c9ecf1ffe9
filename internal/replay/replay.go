// Package replay turns trace files into notifications. Package recording is its public face.
//
// A replay first surveys its files, for their starts and ranks, and corrects the clocks of hosts
// that pass messages. A player then hands the records of each to the adapters' decoders, and keeps
// a tally. The tallies merge into the summary.
// [InOrder] plays the files one after another into one framework, and [Each] plays them
// in parallel, each into a framework of its own.
//
// A decoder sees a process's records in order of time, and never waits for a late one. It gives every
// begin its end, and marks what it infers. What is not asked for is not decoded: a file's definitions say
// which ranks it has, and its block headers how its run ended. The files themselves decide
// the order of merging, so a result depends on neither the cores nor the command line.
package replay

import (
	"cmp"
	"io"
	"time"

	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/xpti"
)

// Options are described by recording.ReplayOptions.
type Options struct {
	Ranks    func(rank int) bool
	Progress func(read, size int64)
	To       time.Duration
}

// InOrder replays files on the calling goroutine, in the order given.
func InOrder(into *xpti.Framework, options Options, paths []string) (Summary, error) {
	files, err := survey(paths, options, asGiven)
	if err != nil {
		return Summary{}, err
	}
	defer files.close()

	total := files.newTally()
	var replays []*adapter.Replay // their streams stay open until the last file is done
	play := func(s *source, read reading) error {
		p := newPlayer(into, files.options, files.start, s)
		p.progress = files.tellProgress
		replays = append(replays, p.shared)
		err := p.play(s.path, read)
		total.merge(p.tally)
		return s.failure(err)
	}
	if gainsFromReadingAhead(files) {
		err = readAhead(files, play)
	} else {
		err = readInTurn(files.sources, play)
	}
	for _, r := range replays {
		r.Finish()
	}
	return total.summary(files.options.Ranks), cmp.Or(err, total.checkChoice())
}

func readInTurn(sources []*source, play func(*source, reading) error) error {
	for _, s := range sources {
		if err := play(s, s.read); err != nil {
			return err
		}
	}
	return nil
}

// Follow replays a trace as it is written. Notes call it by name.
func Follow(into *xpti.Framework, name string, trace io.Reader) (Summary, error) {
	reader, err := tracefile.NewReader(trace)
	if err != nil {
		return Summary{Complete: true}, err
	}
	defer reader.Release()
	p := newPlayer(into, Options{}, reader.Start, &source{start: reader.Start})
	err = p.play(name, func(v tracefile.Visitor) outcome { return readAll(reader, v) })
	p.shared.Finish()
	total := newTally(reader.Start)
	total.merge(p.tally)
	return total.summary(nil), err
}
