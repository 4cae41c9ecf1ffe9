package subscriber

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/trace/glob"
)

// Selection is the part of a trace that a reader is asked about. The zero value
// is all of it.
//
// Unlike [Options], it keeps nothing from a subscriber. What lies outside it is
// often needed to understand what lies inside: the begin of a span, the threads
// beneath a kernel, or the memory that was already live.
type Selection struct {
	// From and To bound the time, both included. A To of zero is the end.
	From time.Duration `json:"from_ns,omitempty"`
	To   time.Duration `json:"to_ns,omitempty"`
	// Streams and Names are as in [Options].
	Streams []string `json:"streams,omitempty"`
	Names   []string `json:"names,omitempty"`
}

// Includes reports whether s takes in what has that name on that stream.
func (s Selection) Includes(stream, name string) bool {
	return (len(s.Streams) == 0 || slices.Contains(s.Streams, stream)) &&
		(len(s.Names) == 0 || slices.ContainsFunc(s.Names, func(pattern string) bool { return glob.Match(pattern, name) }))
}

// Window returns the first and the last time that s takes in.
func (s Selection) Window() (from, to time.Duration) {
	if s.To == 0 {
		return s.From, math.MaxInt64
	}
	return s.From, s.To
}
