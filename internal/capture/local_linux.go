package capture

// Invariants of a local session:
//
//  1. From Begin until served is closed, one goroutine owns the recorder. Others
//     reach it only through the server's Stop, AwaitPass, Attached, Admitted and Sightings.
//  2. Nothing is written to the output, nor is it emptied, before Begin.
//  3. The trace never waits for the user's log, which may be a full pipe.

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/capture/recorder"
	"github.com/weft/weft/internal/capture/sampler"
	"github.com/weft/weft/internal/capture/sampler/refusal"
)

// local is a session that runs in this process.
type local struct {
	request  Request
	to       Destinations
	server   *recorder.Server
	sampler  *sampler.Sampler // may be nil
	recorder *recorder.Recorder
	served   chan struct{}
	emptyErr error

	messages chan string // has room for all that there can be
	logged   chan struct{}
	noted    bool // the user has been told why something is not traced
}

func openLocal(request Request, to Destinations) (*local, error) {
	server, err := recorder.Listen(request.Settings)
	if err != nil {
		return nil, err
	}
	s := &local{
		request: request, to: to, server: server, served: make(chan struct{}),
		messages: make(chan string, 2*recorder.MaxNotes), logged: make(chan struct{}),
	}
	s.openSampler()
	return s, nil
}

func (s *local) openSampler() {
	config := s.request.Sampling()
	if config == (sampler.Config{}) {
		return
	}
	var refused error
	s.sampler, refused = sampler.Open(config, s.request.Starter)
	if refused != nil && config.Hz > 0 {
		s.request.Notes = append(s.request.Notes, refusal.Note(refused))
	}
}

func (s *local) Variable() string { return s.server.Variable() }

func (s *local) Abandon() {
	s.server.Close()
	if s.sampler != nil {
		s.sampler.Close()
	}
}

func (s *local) Begin(start Start) {
	s.emptyErr = empty(s.to.Output)
	s.recorder = s.request.NewRecorder(s.to.Output, start.Origin, s.log)
	if s.to.Follower != nil {
		s.recorder.Follow(s.to.Follower)
	}
	if s.sampler != nil {
		s.recorder.Sample(s.sampler, start.PID)
	}
	go func() {
		defer close(s.logged)
		for text := range s.messages {
			s.to.Log(text)
		}
	}()
	for _, text := range s.request.Notes {
		s.note(text)
	}
	go func() {
		defer close(s.served)
		s.server.Serve(s.recorder, func(text string) {
			s.noted = true
			s.log(text)
		})
	}()
}

// empty discards what a file held. Pipes and devices hold nothing.
func empty(file *os.File) error {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return file.Truncate(0)
}

func (s *local) log(text string) { s.messages <- text }

// note may be called only while the server is not serving.
func (s *local) note(text string) {
	s.recorder.Note(text)
	s.log(text)
}

func (s *local) CatchUp() { s.server.AwaitPass() }

func (s *local) Finish(ctx context.Context, exit *Exit, explain Explain) error {
	s.stopServing(ctx)
	if s.recorder.Totals() == (recorder.Totals{}) {
		s.noteNoEvents(explain)
	}
	if exit != nil {
		s.recorder.Exit(exit.Status, exit.Signal)
	} else {
		s.recorder.Note(unknownExit())
	}
	err := cmp.Or(s.recorder.Close(), s.emptyErr)
	s.logLosses()
	close(s.messages)
	<-s.logged
	return err
}

// unknownExit has the same words on every rank, so that a job's report gives them once.
func unknownExit() string {
	if job.Find(os.Getenv).IsOneOfMany() {
		return "weft was killed on one or more ranks, so how their commands ended is unknown; no event is missing for that"
	}
	return "weft was killed, so the trace does not say how the command ended; no event is missing for that"
}

func (s *local) stopServing(ctx context.Context) {
	untraced := s.awaitDescendants(ctx)
	s.server.Stop()
	<-s.served
	if n := s.server.Attached(); n > 0 {
		s.note(fmt.Sprintf("recording ended while traced processes were still running (%d), so their later events are missing", n))
	} else if untraced && s.hasDescendants() {
		s.note("recording ended while descendants were still running; have the command wait for them to trace what they start later")
	}
	s.server.Close()
}

// noteNoEvents is silent about a plain program that was sampled, since its trace is meant as a profile.
func (s *local) noteNoEvents(explain Explain) {
	const text = "no events were recorded"
	if s.noted {
		s.note(text)
		return
	}
	var loaded sampler.Loaded
	if s.sampler != nil {
		loaded = s.sampler.Loaded()
	}
	if reason := explain(loaded); reason != "" {
		s.note(text + "; the likely reason: " + reason)
	} else if len(loaded.Programs) == 0 {
		s.note(text)
	}
}

func (s *local) logLosses() {
	LogMissed(s.recorder, s.log)
	totals := s.recorder.Totals()
	if totals.Lost > 0 {
		s.log(fmt.Sprintf("%d events were dropped; the trace marks where", totals.Lost))
	}
	if totals.Overwritten {
		s.log("the program overwrote a buffer of weft's, so some of its events are missing; the trace marks where")
	}
}
