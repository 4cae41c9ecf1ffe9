//go:build linux

package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/internal/native"
)

func TestVersion(t *testing.T) {
	assert.Regexp(t, fmt.Sprintf(`^weft \S+ \(file format %d, go1\..*, linux/\w+\)\n$`, tracefile.Version), newShell(t).weft("--version").stdout)
}

func TestCompletionNeedsAKnownShell(t *testing.T) {
	s := newShell(t)
	for _, args := range [][]string{{"completion"}, {"completion", "tcsh"}} {
		out := s.weft(args...)
		assert.Equal(t, 2, out.status, args)
		assert.Empty(t, out.stdout, args)
		assert.Contains(t, out.stderr, "weft completion --help", args)
	}
}

// The test types into a real bash, and has it print each line in place of running it.
func TestCompletionInBash(t *testing.T) {
	s := newShell(t, "TERM=dumb", "INPUTRC=/dev/null", "HISTFILE=")
	const helpers = "/usr/share/bash-completion/bash_completion"
	native.RequireFile(t, helpers, "bash-completion")
	for _, name := range []string{"app.weft", "app.c", "app.html", "rules.yaml", "rules.txt", "input.txt"} {
		s.write(name, nil)
	}
	require.NoError(t, os.Mkdir(s.path("approved"), 0o777))
	require.NoError(t, os.WriteFile(s.path("approved/simulate-weather"), nil, 0o755))
	require.NoError(t, os.WriteFile(s.path("approved/simulate-nothing"), nil, 0o644))

	lines := [][2]string{
		{"doc\t", "doctor"},
		{"export --form\tperf\t", "export --format perfetto"},
		{"export --format otf\t", "export --format otf2"},
		{"record --on-full d\t", "record --on-full drop"},
		{"run --sample o\t", "run --sample off"},
		{"record --exclude sch\t", "record --exclude sched"},
		{"run --kokkos-fence=n\t", "run --kokkos-fence=never"},
		{"run --exclude ompt.lo\t", "run --exclude ompt.locks"},
		{"record --only ompt,kokkos.me\tm\t", "record --only ompt,kokkos.memory"},
		{"report --view threads,bl\tapp.\t", "report --view threads,blame app.weft"},
		{"report --stream ko\t--html app.\t", "report --stream kokkos --html app.html"},
		{"report --top in\t", "report --top in"},
		{"diff appr\t", "diff approved/"},
		{"diff appr\t -- app.\t", "diff approved/ -- app.weft"},
		{"scale --html app.\tapp.\tappr\t", "scale --html app.html app.weft approved/"},
		{"record -o in\t-- simulate-\tin\t", "record -o input.txt -- simulate-weather input.txt"},
		{"doctor ./approved/simulate-w\t", "doctor ./approved/simulate-weather"},
		{"check rules.\tapp.\t", "check rules.yaml app.weft"},
		{"check rules.\t-- simulate-\t", "check rules.yaml -- simulate-weather"},
		{"probes app\t", "probes approved/"},
	}
	s.write("rc", fmt.Appendf(nil, `PATH=%q:%q:$PATH; . %s; . <(weft completion bash)
bind '"\C-t": "\C-aecho typed: \C-m"'; PS1=`, filepath.Dir(weftPath), s.path("approved"), helpers))
	bash := s.command("bash", "--rcfile", "rc", "-i")
	terminal, err := pty.Start(bash)
	require.NoError(t, err)
	defer terminal.Close()
	var want []string
	var keys strings.Builder
	for _, line := range lines {
		keys.WriteString("weft " + line[0] + "\x14")
		want = append(want, line[1])
	}
	_, err = terminal.WriteString(keys.String() + "exit\n")
	require.NoError(t, err)
	screen, _ := io.ReadAll(terminal) // it ends with an error when bash does
	require.NoError(t, bash.Wait())
	var got []string
	for _, match := range regexp.MustCompile(`(?m)^typed: weft (.*)\r$`).FindAllSubmatch(screen, -1) {
		got = append(got, string(match[1]))
	}
	assert.Equal(t, want, got, "%q", screen)
}
