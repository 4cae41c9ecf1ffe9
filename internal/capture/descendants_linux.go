package capture

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// grace is how long descendants that outlive the program may go with none of them
// traced. A script may end just after starting a job in the background;
// it may also leave a daemon that never ends, and is none of weft's business.
const grace = time.Second

// awaitDescendants returns when no descendant is left that is or may soon be
// traced. It reports whether others may be left.
func (s *local) awaitDescendants(ctx context.Context) (left bool) {
	start, announced := time.Now(), false
	lastTraced, admitted, sightings := start, s.server.Admitted(), s.server.Sightings()
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if total := s.server.Admitted(); s.server.Attached() > 0 || total != admitted {
			lastTraced, admitted = time.Now(), total
		} else if !s.hasDescendants() && s.server.Admitted() == admitted { // one that came during the search may be exiting
			return false
		}
		if time.Since(lastTraced) > grace {
			return true
		}
		before := sightings
		sightings = s.server.Sightings()
		// A recorder that is behind still counts processes that have ended.
		late, alive := time.Since(start) > grace, sightings != before
		if late && ctx.Err() != nil && (alive || s.hasDescendants()) {
			return true
		}
		if late && alive && !announced {
			s.log("the program has ended; waiting for its traced descendants (Ctrl-C stops recording them)")
			announced = true
		}
		time.Sleep(pause)
	}
}

// AwaitEnd returns when a child has ended, and leaves its status to be collected.
func AwaitEnd(child *os.Process) {
	for errors.Is(unix.Waitid(unix.P_PID, child.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
		continue
	}
}

// maxListings bounds the search on a machine where processes start all the time.
const maxListings = 3

// hasDescendants looks for processes that could still find the recorder. Orphans
// have lost their ancestry, but not their environment.
func (s *local) hasDescendants() bool {
	search, seen := newSearch(s.server.Variable()), make(map[string]bool)
	// A process may start another and end, between a listing and the look at it.
	for range maxListings {
		known := len(seen)
		folders, _ := filepath.Glob("/proc/[0-9]*") // the pattern is a constant
		for _, folder := range folders {
			if !seen[folder] && search.mayFindIn(folder) {
				return true
			}
			seen[folder] = true
		}
		if len(seen) == known {
			break
		}
	}
	return false
}
