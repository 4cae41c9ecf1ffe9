package recording

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"

	"github.com/weft/weft/internal/replay"
	"github.com/weft/weft/xpti"
)

// Live runs cmd as [Start] and [Command.Wait] do, and meanwhile notifies the
// subscribers of f as [Replay] does, about 50 ms behind the program. A trace is
// kept only if options.Output names a file, and only that is bounded by MaxSize and Last.
// Subscribers that cannot keep up fill the program's buffers, after some 250 MiB of
// trace has queued.
func Live(ctx context.Context, f *xpti.Framework, cmd *exec.Cmd, options Options) (Summary, error) {
	options.Output = cmp.Or(options.Output, os.DevNull)
	from, to := io.Pipe()
	c, err := start(cmd, options, to)
	if err != nil {
		return Summary{}, err
	}
	waited := make(chan error, 1)
	go func() {
		waited <- c.Wait(ctx)
		to.Close()
	}()

	summary, err := replay.Follow(f, cmd.Path, from)
	from.Close()
	return published(summary, cmp.Or(<-waited, err))
}
