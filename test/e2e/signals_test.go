//go:build linux

package e2e

import (
	"bufio"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// interrupt types Ctrl-C at a program on a terminal, once it is ready.
func (s *shell) interrupt(command ...string) outcome {
	weft := s.command(weftPath, append([]string{"record", "-o", trace}, command...)...)
	terminal, err := pty.Start(weft)
	require.NoError(s, err)
	defer terminal.Close()
	screen := bufio.NewReader(terminal)
	s.expectLine(screen, "ready\r")
	_, err = terminal.WriteString("\x03")
	require.NoError(s, err)
	text, _ := io.ReadAll(screen) // a terminal ends in an error
	require.Error(s, weft.Wait())
	return outcome{stdout: strings.NewReplacer("^C", "", "\r", "").Replace(string(text)), status: shellStatus(weft.ProcessState)}
}

// askedOnce is how crowd ends when it has obliged one request.
var askedOnce = outcome{stdout: "1\n" + well.stdout, status: well.status}

func TestCtrlC(t *testing.T) {
	s := newShell(t)
	assert.Equal(t, askedOnce, s.interrupt(s.crowd(), "obliges", "1000"))
	assert.Equal(t, map[string]int{"work": 1000, "clean up": 60}, s.work())

	assert.Equal(t, outcome{status: 130}, s.interrupt(s.dies("gcc"), "wait"))
	s.assertDiedInLastRegion()
}

func TestTheProgramIgnoresWhatWeftWasStartedToIgnore(t *testing.T) {
	s := newShell(t)
	for name, number := range map[string]syscall.Signal{"HUP": syscall.SIGHUP, "INT": syscall.SIGINT} {
		program := []string{"sh", "-c", "kill -" + name + " $$; echo alive"}
		assert.Equal(t, outcome{status: 128 + int(number)}, s.record(program...).own(), name)
		ignoring := []string{"--ignore-signal=" + name, weftPath, "record", "-o", trace}
		assert.Equal(t, outcome{stdout: "alive\n"}, s.run("env", append(ignoring, program...)...).own(), name)
	}
}

func TestABatchSystemsSIGTERM(t *testing.T) {
	s := newShell(t)
	program := s.crowd()
	for whom, sign := range map[string]int{"the whole job": -1, "weft alone": 1} {
		weft, _, stdout := s.start(program, "obliges", "1000")
		require.NoError(t, syscall.Kill(sign*weft.Process.Pid, syscall.SIGTERM))
		assert.Equal(t, askedOnce.stdout, s.rest(stdout), whom)
		require.Error(t, weft.Wait())
		assert.Equal(t, askedOnce.status, weft.ProcessState.ExitCode(), whom)
		assert.Equal(t, map[string]int{"work": 1000, "clean up": 60}, s.work(), whom)
	}
}

// weft is held before it starts the program, since its output is a pipe with no reader.
func TestARequestToEndThatComesEarlyIsNotForgotten(t *testing.T) {
	s := newShell(t)
	require.NoError(t, syscall.Mkfifo(s.path("pipe"), 0o600))
	weft := s.command(weftPath, "record", "-o", "pipe", "sleep", "30")
	var stderr strings.Builder
	weft.Stderr = &stderr
	require.NoError(t, weft.Start())
	time.Sleep(time.Second)
	require.NoError(t, syscall.Kill(-weft.Process.Pid, syscall.SIGTERM))
	time.Sleep(time.Second)
	pipe, err := os.OpenFile(s.path("pipe"), os.O_RDWR, 0)
	require.NoError(t, err)
	defer pipe.Close()
	require.Error(t, weft.Wait())
	assert.Equal(t, 128+int(syscall.SIGTERM), shellStatus(weft.ProcessState))
	assert.Empty(t, stderr.String(), "nothing was recorded, so there is nothing to say")
}

// weft is held just after it starts the program, by the large file that it must empty.
func TestARequestToEndAsTheProgramStartsComesOnce(t *testing.T) {
	s := newShell(t)
	s.write(trace, make([]byte, 64<<20))
	out := s.record("bash", "-c", `trap "echo asked" TERM; kill -TERM 0; for i in 1 2 3 4 5; do sleep 0.1; done`)
	assert.Equal(t, outcome{stdout: "asked\n"}, out.own())
}
