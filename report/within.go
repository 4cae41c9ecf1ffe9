package report

import (
	"cmp"
	"errors"
	"os"

	"github.com/weft/weft/internal/analysis"
	"github.com/weft/weft/internal/analysis/within"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/subscriber"
	"github.com/weft/weft/xpti"
)

// ReplayWithin is [Report.Replay] for only the time in which each process has a span of some name open, on any
// of its threads. In the name, * stands for any text. It may also be a place, such as "app.c:12".
//
// It must be the only source of the report. It reads the files twice, so none may be a pipe. If no
// span has that name, the error suggests some.
func (r *Report) ReplayWithin(name string, options recording.ReplayOptions, paths ...string) (recording.Summary, error) {
	options.To = cmp.Or(options.To, r.options.analysis.Selection.To)
	found, err := findWithin(name, r.options.analysis.Selection, options, paths)
	if err != nil {
		return recording.Summary{}, err
	}
	window, err := found.Window()
	if err != nil {
		return recording.Summary{}, err
	}
	r.mu.Lock()
	r.options.analysis.Within = window
	r.analysis = analysis.New(r.options.analysis)
	r.mu.Unlock()
	return recording.ReplayEach(options, func(file *recording.File) (merge func() error, err error) {
		ofFile := r.options.analysis
		ofFile.Clocks = found.Clocks(file.Path)
		return r.analyseWith(ofFile, file)
	}, paths...)
}

func findWithin(name string, selection subscriber.Selection, options recording.ReplayOptions, paths []string) (*within.Found, error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			return nil, errors.New(path + " can be read only once, and finding the time within a span takes two readings; copy it to a file")
		}
	}
	found := within.NewFound(name)
	_, err := recording.ReplayEach(options, func(file *recording.File) (merge func() error, err error) {
		f, finder := xpti.New(), within.NewFinder(name, selection)
		subscription := f.Subscribe(finder, subscriber.Options{})
		err = file.Replay(f)
		return func() error {
			found.Add(file.Path, finder)
			return nil
		}, cmp.Or(err, subscription.Err())
	}, paths...)
	return found, err
}
