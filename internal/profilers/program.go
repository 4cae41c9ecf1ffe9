package profilers

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Program is a profiler that can be started.
type Program struct {
	// Name is what the user called it.
	Name string
	path string
}

// Find takes a file, a command on the PATH, or a folder with a Go program, which it builds under scratch.
func Find(name, scratch string) (Program, error) {
	info, err := os.Stat(name)
	if err == nil && info.IsDir() {
		return build(name, scratch)
	}
	path := name
	if err == nil {
		if path, err = filepath.Abs(name); err != nil {
			return Program{}, err
		}
	}
	path, err = exec.LookPath(path)
	if err != nil {
		return Program{}, fmt.Errorf("%q is neither a program nor a folder with a Go program: %w", name, errors.Unwrap(err))
	}
	return Program{name, path}, nil
}

func build(folder, scratch string) (Program, error) {
	into, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return Program{}, err
	}
	path, err := filepath.Abs(filepath.Join(into, "profiler"))
	if err != nil {
		return Program{}, err
	}
	compiler := exec.Command("go", "build", "-buildmode=exe", "-buildvcs=false", "-o", path, ".")
	compiler.Dir = folder
	output, err := compiler.CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return Program{}, fmt.Errorf("%s is a folder, and building it needs `go` on the PATH", folder)
	case err != nil:
		return Program{}, &BuildError{folder, strings.TrimSpace(string(output)), err}
	default:
		return Program{folder, path}, nil
	}
}

// BuildError is for a folder that Go did not build. Output is what Go said.
type BuildError struct {
	folder, Output string
	cause          error
}

func (e *BuildError) Error() string {
	return fmt.Sprintf("`go build` failed in %s: %v", e.folder, e.cause)
}
