package export

// Invariants of a parallel export:
//
//  1. The first file notifies the export itself, so that one file needs no temporary room.
//     No merge runs before that file has ended.
//  2. Every other file has a part of its own, which shares nothing that changes. Its merge
//     holds the export's lock, and the merges come in the order of the files.
//  3. The lock is never held for a whole file, so Abandon does not wait for a replay.

import (
	"cmp"
	"errors"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

var (
	errUsed = errors.New("an export can replay only once, and only if it has not been notified")
	errOver = errors.New("the export is over")
)

// Replay reads trace files into an export that is not subscribed to anything. [Export.Finish] or
// [Export.Abandon] must follow. It reads the files in parallel, and what is written depends on neither
// their order nor the number of cores.
//
// The share of a timeline that waits for an earlier file's is in a temporary file. That is beside
// the output if the output is a regular file, and otherwise in [os.TempDir].
func (e *Export) Replay(options recording.ReplayOptions, paths ...string) (recording.Summary, error) {
	whole, err := e.claim()
	if err != nil {
		return recording.Summary{}, err
	}
	return recording.ReplayEach(options, func(file *recording.File) (merge func() error, err error) {
		if file.Index == 0 {
			return nil, replayFile(file, e)
		}
		part := whole.NewPart(file.Index)
		if err := replayFile(file, part.Subscriber); err != nil {
			return nil, err
		}
		mergePart := part.Close()
		return func() error { return e.unlessOver(mergePart) }, nil
	}, paths...)
}

func (e *Export) claim() (whole format, err error) {
	err = e.unlessOver(func() error {
		if e.used {
			return errUsed
		}
		e.used = true
		whole = e.format
		return nil
	})
	return whole, err
}

// unlessOver calls change with the lock held.
func (e *Export) unlessOver(change func() error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.format == nil {
		return errOver
	}
	return change()
}

func replayFile(file *recording.File, into subscriber.Subscriber) error {
	f := xpti.New()
	subscription := f.Subscribe(into, subscriber.Options{})
	err := file.Replay(f)
	return cmp.Or(err, subscription.Err())
}
