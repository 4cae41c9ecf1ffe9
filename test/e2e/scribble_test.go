//go:build linux

package e2e

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAProgramThatScribblesOverARing(t *testing.T) {
	s := newShell(t)
	program := s.faulty("gcc", "scribbles")
	var cases sync.WaitGroup
	few := make(chan struct{}, 6) // they mostly sleep
	for _, how := range []string{
		"own all zeros", "own all ones", "own all noise", "own header zeros", "own header ones",
		"own head zeros", "own head noise", "own head 1000", "own head -8",
		"own tail zeros", "own tail ones", "own tail 1000", "own lost noise", "own lost ones",
		"own stamp 400000000000", "own stamp zeros", "own storm 1", "own storm 2",
		"definitions all zeros", "definitions all ones", "definitions all noise", "definitions header ones",
		"definitions head 50000", "definitions tail noise", "definitions lost noise",
	} {
		cases.Go(func() {
			few <- struct{}{}
			defer func() { <-few }()
			t.Run(how, func(t *testing.T) {
				s := &shell{t, t.TempDir(), s.env}
				want := well
				want.stderr = "weft: the program overwrote a buffer of weft's, so some of its events are missing; the trace marks where\n"
				assert.Equal(t, want, s.record(append([]string{"--buffer", "32KiB", program}, strings.Fields(how)...)...))
				r := s.report()
				assert.False(t, r.Complete)
				assert.Contains(t, strings.Join(r.Notes, "\n"), "overwrote a buffer")
				assert.Zero(t, r.Lost)
				work := counts(r, "algorithm", name)
				assert.Equal(t, []int{20_000, 1000}, []int{work["bystander"], work["after"]})
			})
		})
	}
	cases.Wait()
}
