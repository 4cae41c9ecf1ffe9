//go:build unix

package native

import (
	"fmt"
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// watched stands for a test, and notes how a gate ends it.
type watched struct {
	testing.TB
	ending string
}

func (w *watched) end(how string) {
	w.ending = how
	runtime.Goexit()
}

func (w *watched) Skip(args ...any)                  { w.end("skip: " + fmt.Sprint(args...)) }
func (w *watched) Skipf(format string, args ...any)  { w.end("skip: " + fmt.Sprintf(format, args...)) }
func (w *watched) Fatalf(format string, args ...any) { w.end("fail: " + fmt.Sprintf(format, args...)) }

func ending(t *testing.T, gate func(testing.TB)) string {
	w, done := &watched{TB: t, ending: "run"}, make(chan struct{})
	go func() {
		defer close(done)
		gate(w)
	}()
	<-done
	return w.ending
}

func TestWhatIsInstalledNeverChangesATestsSize(t *testing.T) {
	present, err := os.Executable()
	require.NoError(t, err)
	t.Setenv("WEFT_TOOLS", "/")
	for name, gate := range map[string]func(t testing.TB, path string){
		"Require":     func(t testing.TB, path string) { Require(t, path) },
		"RequireFile": func(t testing.TB, path string) { RequireFile(t, path, path) },
		"Tool":        func(t testing.TB, path string) { Tool(t, path) },
	} {
		for _, c := range []struct{ size, ci, path, want string }{
			{"small", "", present, "skip: need "},
			{"small", "", "absent", "skip: need "},
			{"small", "true", "absent", "skip: need "},
			{"", "true", present, "run"},
			{"", "", "absent", "skip: absent is missing"},
			{"", "true", "absent", "fail: absent is missing"},
		} {
			t.Setenv(SizeVariable, c.size)
			t.Setenv("CI", c.ci)
			assert.Regexp(t, "^"+c.want, ending(t, func(t testing.TB) { gate(t, c.path) }), "%s %+v", name, c)
		}
	}
}

func TestCIMustHaveGCCInTheSmallSizeToo(t *testing.T) {
	t.Setenv(SizeVariable, "small")
	t.Setenv("CI", "true")
	t.Setenv("PATH", t.TempDir())
	assert.Equal(t, "fail: gcc is missing, and CI must have it", ending(t, func(t testing.TB) { Require(t, "gcc") }))
}
