package recording

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"time"
)

// grace is how long a descendant that outlives the program has to raise its
// first event. A script may end just after starting a job in the background;
// it may also leave a daemon that never ends, and is none of weft's business.
const grace = time.Second

// awaitDescendants returns when no descendant is left that is or may soon be traced.
func (c *Command) awaitDescendants(ctx context.Context) {
	deadline, announced := time.Now().Add(grace), false
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		traced, late := c.server.Attached() > 0, time.Now().After(deadline)
		switch {
		case !traced && (late || !c.hasDescendants()), late && ctx.Err() != nil:
			return
		case late && !announced:
			c.log("the program has ended; waiting for its traced descendants (Ctrl-C stops recording them)")
			announced = true
		}
		time.Sleep(pause)
	}
}

// hasDescendants looks for processes that could still find the recorder. Orphans
// have lost their ancestry, but not their environment.
func (c *Command) hasDescendants() bool {
	files, _ := filepath.Glob("/proc/[0-9]*/environ") // the pattern is a constant
	for _, file := range files {
		// Other users' processes cannot be read, and cannot attach either.
		if environment, _ := os.ReadFile(file); bytes.Contains(environment, []byte(c.server.Variable())) {
			return true
		}
	}
	return false
}
