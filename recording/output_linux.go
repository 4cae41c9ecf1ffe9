package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/format/tracefile"
)

// output is a trace file that is known to be writable, and is as yet untouched. No other
// recorder takes it until it is closed.
type output struct {
	*os.File
	claim     *tracefile.Claim // nil for a pipe or a device
	created   bool
	insteadOf string // the name that was asked for, if another recorder has that
}

// openOutput replaces only a file that the user named, and that no recorder has had since began.
func openOutput(options *Options, program string, began time.Time) (*output, error) {
	place := job.Find(os.Getenv)
	pattern := cmp.Or(options.Output, strings.ReplaceAll(filepath.Base(program), "%", "%%")+".weft")
	path := place.FileName(pattern)
	if options.Output == "" {
		return createNumbered(path)
	}
	if path != pattern { // nobody could have made a folder for each
		_ = os.MkdirAll(filepath.Dir(path), 0o777) // opening the file tells
	}
	o, err := create(path)
	if errors.Is(err, fs.ErrExist) {
		o, err = takeOver(path, options.Last > 0, began)
	}
	if !errors.Is(err, tracefile.ErrInUse) {
		return o, outputError(path, err)
	}
	o, err = createNumbered(place.OwnName(path))
	if err == nil {
		o.insteadOf = path
	}
	return o, err
}

func outputError(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write the trace to %s: %w; choose another file with -o", path, cause(err))
}

// createNumbered makes the first of x.weft, x-2.weft and so on that does not exist.
func createNumbered(first string) (*output, error) {
	extension := filepath.Ext(first)
	path := first
	for n := 2; ; n++ {
		o, err := create(path)
		if !errors.Is(err, fs.ErrExist) && !errors.Is(err, tracefile.ErrInUse) {
			return o, outputError(path, err)
		}
		path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(first, extension), n, extension)
	}
}

func create(path string) (*output, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	claim, err := tracefile.ClaimNew(file)
	if err != nil {
		file.Close()
		return nil, err
	}
	return &output{File: file, claim: claim, created: true}, nil
}

// takeOver opens what exists. A regular file is opened for reading too, if it is to be rewritten.
func takeOver(path string, rewritten bool, began time.Time) (*output, error) {
	info, err := os.Stat(path)
	isRegular := err != nil || info.Mode().IsRegular() // a link may lead to a file that is yet to be made
	access := os.O_WRONLY
	if isRegular && rewritten {
		access = os.O_RDWR
	}
	file, err := os.OpenFile(path, access|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	o := &output{File: file}
	if isRegular {
		o.claim, err = tracefile.ClaimExisting(file, began)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return o, nil
}

func (o *output) close() error {
	defer o.claim.Release()
	return o.Close()
}

// abandon leaves things as they were before openOutput.
func (o *output) abandon() {
	if o.created {
		os.Remove(o.Name())
	}
	_ = o.close() // nothing was written
}
