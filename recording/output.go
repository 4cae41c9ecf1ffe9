package recording

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// output is a trace file that is known to be writable, and is as yet untouched.
type output struct {
	*os.File
	created bool
}

func openOutput(path, program string) (*output, error) {
	const create = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	named := path != ""
	if !named {
		path = filepath.Base(program) + ".weft"
	}
	file, err := os.OpenFile(path, create, 0o666)
	for n := 2; !named && errors.Is(err, fs.ErrExist); n++ {
		path = fmt.Sprintf("%s-%d.weft", filepath.Base(program), n)
		file, err = os.OpenFile(path, create, 0o666)
	}
	created := err == nil
	if errors.Is(err, fs.ErrExist) {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the trace to %s: %w; choose another file with -o", path, cause(err))
	}
	return &output{file, created}, nil
}

// abandon leaves things as they were before openOutput.
func (o *output) abandon() {
	o.Close()
	if o.created {
		os.Remove(o.Name())
	}
}

// empty discards what the file held. Pipes and devices hold nothing.
func (o *output) empty() error {
	if info, err := o.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return o.Truncate(0)
}
