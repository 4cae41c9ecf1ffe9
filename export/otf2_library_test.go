//go:build linux

package export_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/native"
	"github.com/weft/weft/internal/source/mpitest"
	"github.com/weft/weft/internal/source/sampletest"
	"github.com/weft/weft/subscriber"
)

// printed returns what otf2-print says of an archive, which must be no warning.
func (a *otf2Archive) printed(t *testing.T) string {
	var stdout, stderr strings.Builder
	cmd := exec.Command("otf2-print", "-Werror", "-A", filepath.Join(a.dir, "traces.otf2"))
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(t, cmd.Run(), &stderr)
	require.Empty(t, stderr.String())
	require.NotContains(t, stdout.String(), "INVALID")
	return stdout.String()
}

// hardArchives has every record that weft writes, and every way of standing in for what is missing.
func hardArchives(t *testing.T) map[string]*otf2Archive {
	ring := simulate(t, mpitest.Job{Ranks: 300}, ringOf(3))
	all := map[string]*otf2Archive{
		"streams":  otf2Of(t, everything, traces(t)...),
		"empty":    otf2Of(t, subscriber.Selection{Streams: []string{"other"}}, ring[0], goTrace(t)),
		"exchange": otf2Of(t, everything, simulate(t, mpitest.Job{Ranks: 3}, exchange)...),
		"killed":   otf2Of(t, everything, simulate(t, mpitest.Job{Ranks: 3, KillAfter: time.Second}, deadlock)[:2]...),
		"sampled":  otf2Of(t, everything, append(sampletest.Everywhere(t, traces(t)...), sampledJob(t)...)...),
		"window":   otf2Of(t, subscriber.Selection{From: 3 * ms / 2, To: 7 * ms}, ring[5:9]...),
		"jobs":     otf2Of(t, everything, append(simulate(t, mpitest.Job{Ranks: 2, Start: time.Minute}, ringOf(1)), ring[:50]...)...),
	}
	for name, play := range map[string]func(*script){
		"events": everySortOfEvent, "large": largeAndAwkward, "groups": twoGroups, "requests": oddRequests, "world": largeWorld,
	} {
		all[name] = scriptedOTF2(t, t.TempDir(), everything, play)
	}
	return all
}

// largeWorld needs larger chunks for its groups.
func largeWorld(s *script) { newRank(s, 0).define(1, 100_000, "0-99999", "") }

var printedEvent = regexp.MustCompile(`(?m)^([A-Z_]+) +(\d+) +(\d+) `)

func TestOTF2PrintReadsTheSameEvents(t *testing.T) {
	native.Require(t, "otf2-print")
	t.Parallel()
	printed := make(map[string]string)
	for name, a := range hardArchives(t) {
		printed[name] = a.printed(t)
		want, got := make(map[string][]string), make(map[string][]string)
		for _, l := range a.locations {
			for _, e := range l.events {
				want[fmt.Sprint(l.id)] = append(want[fmt.Sprint(l.id)], fmt.Sprint(e.name, " ", e.time))
			}
		}
		_, events, _ := strings.Cut(printed[name], "\n=== Events")
		for _, match := range printedEvent.FindAllStringSubmatch(events, -1) {
			got[match[2]] = append(got[match[2]], match[1]+" "+match[3])
		}
		assert.Equal(t, want, got, name)
	}

	ids := regexp.MustCompile(` <\d+>`)
	for name, lines := range map[string][]string{
		"events": {
			`("less"; INT64; -1), ("most"; UINT64; 18446744073709551615), ("half"; DOUBLE; 0.5), ("yes"; UINT8; 1), ("text"; STRING; "second")`,
			`Name: "device track 5 of app 7", Type: ACCELERATOR_STREAM, # Events: 4, Group: "app 7"`,
			`Exit status: UNDEFINED`,
		},
		"groups": {
			`Receiver: 0 ("thread 1 of rank 3"), Communicator: "Comm 0", Tag: 3, Length: 9`,
			`Sender: 0 ("thread 1 of rank 3"), Communicator: "Comm 1 (self)", Tag: 3, Length: 9`,
			`Operation: BCAST, Communicator: "Comm 0", Root: SELF`, `Root: THIS_GROUP`, `Root: 1 ("thread 1 of rank 0")`,
		},
		"sampled": {
			`Region: "dot", Source code location: "src/app.c:7", Parent: "solve@app.c:20"`,
			`Calling Context: "walk@app.c:12", Unwind Distance: 4, Interrupt Generator: "cpu_sample"`,
			`Name: "cpu_sample", Mode: TIME, Base: DECIMAL, Exponent: -9, Period: 1000000`,
		},
		"requests": {`Operation: CREATE_HANDLE, Communicator: "MPI_COMM_WORLD", Root: NONE`},
		"large":    {`Name: "` + strings.Repeat("n", longName) + `"`, `Name: "a\x00b 7"`},
		"world":    {`Type: COMM_GROUP, Paradigm: "MPI", Flags: NONE, 100000 Members`},
	} {
		text := ids.ReplaceAllString(printed[name], "")
		for _, line := range lines {
			assert.Positive(t, strings.Count(text, line), "%s lacks %.200s", name, line)
		}
	}
}

// Python's reader builds an object for every definition, and so follows every reference.
func TestPythonReadsOTF2(t *testing.T) {
	native.RequireFile(t, "/usr/lib/python3/dist-packages/otf2", "python3-otf2")
	t.Parallel()
	const count = `
import sys, otf2
for dir in sys.argv[1:]:
    with otf2.reader.open(dir + "/traces.otf2") as archive:
        print(len(archive.definitions.locations), len(archive.definitions.regions), sum(1 for _ in archive.events))`
	args, want := []string{"-c", count}, ""
	for name, a := range hardArchives(t) {
		if name == "large" || name == "world" || name == "groups" { // it is slow, and 3.0.2 fails on any intercommunicator
			continue
		}
		events := 0
		for _, l := range a.locations {
			events += len(l.events)
		}
		args = append(args, a.dir)
		want += fmt.Sprintln(len(a.locations), len(a.regions), events)
	}
	out, err := exec.Command("/usr/bin/python3", args...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Equal(t, want, string(out))
}
