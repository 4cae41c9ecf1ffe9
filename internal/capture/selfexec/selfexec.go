// Package selfexec runs a part of this program as a process of its own, which can then
// fail, or be killed, without taking the rest along. The program's main function must
// tell the parts by os.Args[0].
package selfexec

import (
	"errors"
	"os"
	"os/exec"
	"strings"
)

// Part is such a process. Unless the caller sets Stderr, that is kept for Wait, since it is
// where Go describes a crash.
type Part struct {
	*exec.Cmd
	stderr head
}

// New returns a part that has yet to be started.
func New(name string, args ...string) *Part {
	p := &Part{Cmd: &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{name}, args...)}}
	p.Stderr = &p.stderr
	return p
}

// Wait says in one line why the part failed, such as "fatal error: out of memory" or "signal: killed".
func (p *Part) Wait() error {
	err := p.Cmd.Wait()
	if err == nil {
		return nil
	}
	for line := range strings.Lines(string(p.stderr)) {
		if strings.HasPrefix(line, "fatal error:") || strings.HasPrefix(line, "panic:") {
			return errors.New(strings.TrimSpace(line))
		}
	}
	return err
}

// TakeName has ps and top show the part's name, or the first 15 bytes of it, in place of "exe".
func TakeName() {
	_ = os.WriteFile("/proc/self/comm", []byte(os.Args[0]), 0) // it is only a label
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(text []byte) (int, error) {
	const most = 4 << 10
	*h = append(*h, text[:min(len(text), most-len(*h))]...)
	return len(text), nil
}
