//go:build linux

package e2e

// What the tests of MPI's calls read out of a trace.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/trace/messages"
)

// callEvent is a notification of the stream mpi. An end also has the attributes of its begin, and its length.
type callEvent struct {
	event
	rank   int
	length int64
}

func (e callEvent) has(key string) bool    { return e.Attrs[key] != nil }
func (e callEvent) text(key string) string { return strings.Trim(string(e.Attrs[key]), `"`) }
func (e callEvent) isEnd() bool            { return strings.HasSuffix(e.Type, "_end") }

func (e callEvent) number(key string) int {
	n, _ := strconv.Atoi(e.text(key))
	return n
}

// calls returns how many calls an end stands for.
func (e callEvent) calls() int { return max(1, e.number("calls")) }

func (e callEvent) orAny(key string) string {
	if e.has(key) {
		return e.text(key)
	}
	return "*"
}

// mpiEvents reads the trace. It requires that each track is in order, and is in one call at a time.
func (s *mpiShell) mpiEvents() (events []callEvent) {
	s.Helper()
	out := s.weft("dump", "--json", trace)
	require.Zero(s, out.status, out.stderr)
	ranks, open, now := make(map[int]int), make(map[[2]int]event), make(map[[2]int]int64)
	for text := range bytes.Lines([]byte(out.stdout)) {
		var e callEvent
		require.NoError(s, json.Unmarshal(text, &e.event))
		if e.isFromOutside() {
			continue
		}
		track := [2]int{e.PID, e.Track}
		require.GreaterOrEqual(s, e.Time, now[track], "%s", text)
		now[track] = e.Time
		call, isInCall := open[track]
		switch {
		case e.Stream != "mpi":
			require.False(s, isInCall, "%s is inside %s", text, call.Name)
		case e.Kind == "paused":
		case strings.HasSuffix(e.Type, "_begin"):
			require.False(s, isInCall, "%s is inside %s", text, call.Name)
			open[track] = e.event
		case e.isEnd():
			require.Equal(s, call.ID, e.ID, "%s", text)
			delete(open, track)
			attrs := make(map[string]json.RawMessage)
			maps.Copy(attrs, call.Attrs)
			maps.Copy(attrs, e.Attrs)
			e.Attrs, e.length = attrs, e.Time-call.Time
		default:
			require.Equal(s, call.ID, e.Parent, "%s", text)
		}
		if e.Kind == "communicator_defined" {
			ranks[e.PID] = e.number("world_rank")
		}
		events = append(events, e)
	}
	require.Empty(s, open)
	for i := range events {
		events[i].rank = ranks[events[i].PID]
	}
	return events
}

// teller words events as the comments in testdata/mpi_calls do. It knows what each request of a process was for.
type teller map[[2]int]string

func (requests teller) tell(e callEvent) string {
	request := [2]int{e.PID, e.number("request")}
	envelope := fmt.Sprintf("%s t%s", e.orAny("peer"), e.orAny("tag"))
	message := fmt.Sprintf("%s %sB", envelope, e.text("bytes"))
	if e.has("sequence") {
		message += " #" + e.text("sequence")
	}
	switch e.Kind {
	case "message_sent":
		requests[request] = "t" + e.text("tag")
		return "sent " + message
	case "receive_posted":
		requests[request] = "t" + e.orAny("tag")
		return "posted " + envelope
	case "message_found":
		return "found " + message
	case "message_received":
		return "received " + message
	case "collective_entered":
		requests[request] = e.text("operation")
		return fmt.Sprintf("%s%s %s/%sB", e.text("operation"), labelled(e, "root", "root"), e.text("bytes"), e.text("received_bytes"))
	case "request_completed":
		return "completed " + requests[request]
	case "request_cancelled":
		if e.has("peer") {
			return "withdrawn " + message
		}
		return "cancelled " + requests[request]
	case "request_awaited":
		if e.has("request") {
			return "awaited " + requests[request]
		}
		return "awaited " + envelope
	case "communicator_defined":
		if isPredefined := e.number("comm") == messages.World || e.Name == "MPI_Sendrecv"; isPredefined {
			return ""
		}
		return "defined " + e.text("members") + labelled(e, "remote", "with") + labelled(e, "sources", "from")
	}
	switch isAccess := e.Kind == "one_sided" || e.Kind == "io"; {
	case e.isEnd() && e.has("error"):
		return "error"
	case e.isEnd() && isAccess && e.has("bytes"):
		return e.text("bytes") + "B" + labelled(e, "peer", "at")
	default:
		return ""
	}
}

func labelled(e callEvent, key, label string) string {
	if !e.has(key) {
		return ""
	}
	return " " + label + " " + e.text(key)
}

var callComment = regexp.MustCompile(`// ((?:\*|[0-9,]+): .*|any)$`)

// assertAsCommented holds the events of each line and rank against the comment there. "any" allows anything.
// Every call must also be named as on its line. The lines between #if and #endif are optional as a whole.
func (s *mpiShell) assertAsCommented(source string, ranks int, events []callEvent, hasOptional bool) {
	s.Helper()
	text, err := os.ReadFile("testdata/" + source)
	require.NoError(s, err)
	lines := strings.Split(string(text), "\n")
	want, got := make(map[string]string), make(map[string]string)
	where := func(line, rank int) string { return fmt.Sprintf("line %3d, rank %d", line, rank) }
	isOptional := false
	for i, line := range lines {
		isOptional = strings.HasPrefix(line, "#if") || isOptional && line != "#endif"
		comment := callComment.FindStringSubmatch(line)
		if comment == nil || comment[1] == "any" || isOptional && !hasOptional {
			continue
		}
		for part := range strings.SplitSeq(comment[1], " | ") {
			who, told, _ := strings.Cut(part, ": ")
			for rank := range ranks {
				if who == "*" || slices.Contains(strings.Split(who, ","), strconv.Itoa(rank)) {
					want[where(i+1, rank)] = told
				}
			}
		}
	}
	requests := make(teller)
	for _, e := range events {
		require.True(s, 0 < e.Line && e.Line <= len(lines), "%+v", e)
		line := lines[e.Line-1]
		assert.Contains(s, line, e.Name+"(")
		if told := requests.tell(e); told != "" && !strings.HasSuffix(line, "// any") {
			at := where(e.Line, e.rank)
			got[at] = strings.TrimPrefix(got[at]+", "+told, ", ")
		}
	}
	assert.Equal(s, want, got)
}

// assertRanksAgree requires that every message, collective and communicator is told of by all its ranks alike, and
// that every request ends once. It returns the number of messages.
func (s *mpiShell) assertRanksAgree(events []callEvent) int {
	s.Helper()
	sent, received := make(map[string]int), make(map[string]int)
	members, definers := make(map[string][]int), make(map[string][]int)
	entered := make(map[[3]string][]int)
	active := make(map[[2]int]bool)
	for _, e := range events {
		comm, request := e.text("comm"), [2]int{e.PID, e.number("request")}
		message := func(from, to int) string {
			return fmt.Sprintf("on %s from %d to %d t%s #%s", comm, from, to, e.text("tag"), e.text("sequence"))
		}
		switch e.Kind {
		case "communicator_defined":
			require.Less(s, e.number("comm"), 1<<53)
			all := s.ranksIn(e.text("members"), e.text("remote"))
			if known, isKnown := members[comm]; isKnown {
				assert.Equal(s, known, all, "the members of %s", comm)
			}
			members[comm] = all
			definers[comm] = append(definers[comm], e.rank)
		case "message_sent":
			sent[message(e.rank, e.number("peer"))]++
		case "message_received":
			received[message(e.number("peer"), e.rank)]++
		case "collective_entered":
			instance := [3]string{comm, e.text("sequence"), e.text("operation")}
			entered[instance] = append(entered[instance], e.rank)
		case "request_cancelled":
			if e.has("peer") {
				delete(sent, message(e.rank, e.number("peer")))
			}
		}
		if e.has("request") {
			starts := slices.Contains([]string{"message_sent", "receive_posted", "message_found", "collective_entered"}, e.Kind)
			assert.NotEqual(s, starts, active[request], "%+v", e)
			active[request] = starts
		}
	}
	assert.Equal(s, sent, received)
	for message, count := range sent {
		assert.Equal(s, 1, count, message)
	}
	for comm, ranks := range definers {
		assert.ElementsMatch(s, members[comm], ranks, "those who define %s", comm)
	}
	for instance, ranks := range entered {
		assert.ElementsMatch(s, members[instance[0]], ranks, "those who enter %v", instance)
	}
	assert.NotContains(s, slices.Collect(maps.Values(active)), true, "a request never ends")
	return len(sent)
}

// ranksIn returns those of some lists, in ascending order.
func (s *mpiShell) ranksIn(lists ...string) (all []int) {
	for _, list := range lists {
		ranks, ok := messages.ParseRanks(list)
		require.True(s, ok, list)
		for rank := range ranks.All() {
			all = append(all, int(rank))
		}
	}
	slices.Sort(all)
	return all
}
