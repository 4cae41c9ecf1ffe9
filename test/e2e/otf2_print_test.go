//go:build linux

package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
)

// printedEvent is a line of otf2-print's.
type printedEvent struct {
	name           string
	location, time int64
	fields         string
}

// rank relies on the IDs of locations, which are as Score-P's.
func (e printedEvent) rank() int64 { return e.location & (1<<32 - 1) }

// field returns what follows a label, up to the next comma.
func (e printedEvent) field(label string) string {
	_, rest, _ := strings.Cut(e.fields, label+": ")
	value, _, _ := strings.Cut(rest, ",")
	return value
}

var printedPeer = regexp.MustCompile(`^\d+ \(".*" <(\d+)>\)$`)

// worldRank returns the rank of the location that otf2-print found for a peer or a root, or else its word for that.
func (e printedEvent) worldRank(label string) string {
	return printedPeer.ReplaceAllString(e.field(label), "$1")
}

func (e printedEvent) region() string {
	return e.fields[strings.Index(e.fields, `"`)+1 : strings.LastIndex(e.fields, `"`)]
}

type printedArchive struct {
	notes, definitions string
	events             []printedEvent
}

var printedLine = regexp.MustCompile(`(?m)^([A-Z_]+) +(\d+) +(\d+)  (.*)$`)

// otf2 exports into the folder "archive", and requires that otf2-print finds no fault.
func (s *shell) otf2(args ...string) (a printedArchive) {
	s.Helper()
	native.Require(s, "otf2-print")
	exported := s.weft(append([]string{"export", "--format", "otf2", "-o", "archive"}, args...)...)
	require.Zero(s, exported.status, exported.stderr)
	out := s.run("otf2-print", "-Werror", "-A", "archive/traces.otf2")
	require.Zero(s, out.status, out.stderr)
	require.Empty(s, out.stderr)
	require.NotContains(s, out.stdout, "INVALID")

	a.notes = exported.stderr
	definitions, events, _ := strings.Cut(out.stdout, "\n=== Events")
	a.definitions = definitions
	for _, match := range printedLine.FindAllStringSubmatch(events, -1) {
		location, _ := strconv.ParseInt(match[2], 10, 64)
		time, _ := strconv.ParseInt(match[3], 10, 64)
		a.events = append(a.events, printedEvent{match[1], location, time, match[4]})
	}
	return a
}

// count counts the events of one type by what key says of them.
func (a printedArchive) count(name string, key func(printedEvent) string) map[string]int {
	counts := make(map[string]int)
	for _, e := range a.events {
		if e.name == name {
			counts[key(e)]++
		}
	}
	return counts
}

// messages counts those that have both a send and a receive, as "FROM>TO tag TAG, BYTES". It
// requires that all have, and that none is received before it was sent.
func (a printedArchive) messages(s *shell) map[string]int {
	s.Helper()
	counts, underWay := make(map[string]int), make(map[string]int)
	for _, e := range a.events { // in order of time
		what := fmt.Sprint(" tag ", e.field("Tag"), ", ", e.field("Length"))
		switch e.name {
		case "MPI_SEND", "MPI_ISEND":
			underWay[fmt.Sprint(e.rank(), ">", e.worldRank("Receiver"), what, e.field("Communicator"))]++
		case "MPI_RECV", "MPI_IRECV":
			message := fmt.Sprint(e.worldRank("Sender"), ">", e.rank(), what)
			require.Positive(s, underWay[message+e.field("Communicator")], "%v has no send before it", e)
			underWay[message+e.field("Communicator")]--
			counts[message]++
		}
	}
	for message, count := range underWay {
		require.Zero(s, count, "%s is never received", message)
	}
	return counts
}

func describeCollective(e printedEvent) string {
	return fmt.Sprint(e.rank(), " ", e.field("Operation"), " root ", e.worldRank("Root"), ", ", e.field("Sent"), " and ", e.field("Received"))
}
