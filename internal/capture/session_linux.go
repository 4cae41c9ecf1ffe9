package capture

import (
	"context"
	"io"
	"os"

	"github.com/weft/weft/internal/capture/clock"
	"github.com/weft/weft/internal/capture/sampler"
)

// Session is the recording of one program and its descendants. It ends with Abandon, or
// with Begin and then Finish.
type Session interface {
	// Variable returns the entry of the environment that leads probes to the session.
	Variable() string
	// Abandon is for a program that did not start. The output is left as it was.
	Abandon()
	// Begin is for one that did. It empties the output.
	Begin(Start)
	// CatchUp may be called once, when the program has ended but has not been reaped. Until then, /proc
	// has the totals of its first thread. It returns when those have been read, or after about a second.
	CatchUp()
	// Finish is called once the program has ended, with how, if that is known. It waits for traced
	// descendants, but only a moment once ctx is done. If there were no events, it asks explain
	// for the likely reason. The error says why the trace is cut short.
	Finish(ctx context.Context, exit *Exit, explain Explain) error
}

// Explain returns the likely reason that a program raised no events, or "". If it was sampled, and
// so has loaded programs, only a reason to think that it should have raised some is of use.
type Explain func(loaded sampler.Loaded) string

// Request is what a session needs.
type Request struct {
	Config
	Starter int      // with SampleHz, the TID of the [Starter] that will start the program
	Notes   []string // for the trace and the user, once the program has started
}

// Destinations are where a session writes.
type Destinations struct {
	Output   *os.File     // which the caller closes
	Follower io.Writer    // gets the trace too, as it grows; may be nil
	Log      func(string) // is given messages for the user, one at a time
}

// Start describes a program that has started.
type Start struct {
	PID    int
	Origin clock.Sample // from just before
}

// Exit is how a program ended. Signal is empty unless one ended it.
type Exit struct {
	Status int
	Signal string
}

// Open returns a session that runs in a process of its own, if [Main] has been called and
// nothing follows the trace. Otherwise it runs in this one.
func Open(request Request, to Destinations) (Session, error) {
	if canDetach && to.Follower == nil {
		session, err := openDetached(request, to)
		if err == nil {
			return session, nil
		}
		request.Notes = append(request.Notes, "the recorder could not start apart from the job ("+err.Error()+
			"), so killing the job would truncate the trace")
	}
	return openLocal(request, to)
}
