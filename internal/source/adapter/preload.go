package adapter

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/capture/probe"
)

// UserPreloads returns the entries of LD_PRELOAD, less those of this recording and of any that encloses it.
func (l *Launch) UserPreloads() []string {
	entries := strings.FieldsFunc(l.Getenv("LD_PRELOAD"), func(r rune) bool { return r == ':' || r == ' ' })
	return slices.DeleteFunc(entries, Called("libweft"))
}

// Preload has every descendant load a library of the folder Probes. It goes before the
// user's, so that it also sees the calls that one of those takes.
func (l *Launch) Preload(library string) error {
	path, err := probe.ForPreloading(l.Probes, library)
	if err != nil {
		return err
	}
	if len(l.preloaded) == 0 {
		// The library asks for the same, but a program with default options of its own does not hear it.
		l.Setenv("ASAN_OPTIONS", strings.TrimSuffix("verify_asan_link_order=0:"+l.Getenv("ASAN_OPTIONS"), ":"))
	}
	l.preloaded = append(l.preloaded, path)
	l.Setenv("LD_PRELOAD", strings.Join(slices.Concat(l.preloaded, l.UserPreloads()), ":"))
	return nil
}
