package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/weft/weft/internal/job"
)

// output is a trace file that is known to be writable, and is as yet untouched.
type output struct {
	*os.File
	created bool
}

// outputName fills in the placeholders, and keeps the ranks of a job from sharing a file.
func outputName(pattern string, place job.Place) string {
	name := place.Fill(pattern)
	has := func(placeholder string) bool {
		return strings.Contains(strings.ReplaceAll(pattern, "%%", ""), placeholder)
	}
	info, err := os.Stat(name)
	if !place.Ranked || place.Ranks == 1 || has("%r") || has("%h") && has("%p") || err == nil && !info.Mode().IsRegular() {
		return name
	}
	extension := filepath.Ext(name)
	return fmt.Sprintf("%s.%d%s", strings.TrimSuffix(name, extension), place.Rank, extension)
}

// openOutput opens a regular file for reading too, if it is to be rewritten.
func openOutput(pattern, program string, rewritten bool) (*output, error) {
	const create = os.O_RDWR | os.O_CREATE | os.O_EXCL
	named, place := pattern != "", job.Find(os.Getenv)
	path := outputName(cmp.Or(pattern, strings.ReplaceAll(filepath.Base(program), "%", "%%")+".weft"), place)
	if named && path != pattern { // nobody could have made a folder for each
		_ = os.MkdirAll(filepath.Dir(path), 0o777) // opening the file tells
	}
	stem := strings.TrimSuffix(path, ".weft")
	file, err := os.OpenFile(path, create, 0o666)
	for n := 2; !named && errors.Is(err, fs.ErrExist); n++ {
		path = fmt.Sprintf("%s-%d.weft", stem, n)
		file, err = os.OpenFile(path, create, 0o666)
	}
	created := err == nil
	if errors.Is(err, fs.ErrExist) {
		access := os.O_WRONLY
		if info, err := os.Stat(path); rewritten && (err != nil || info.Mode().IsRegular()) {
			access = os.O_RDWR
		}
		file, err = os.OpenFile(path, access|os.O_CREATE, 0o666)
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
