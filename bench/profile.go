//go:build linux

package main

import (
	"bytes"
	"os"
	"path"
	"runtime/pprof"

	"github.com/google/pprof/profile"

	"github.com/weft/weft/recording"
	"github.com/weft/weft/report"
)

// writeProfile records and reads the traces of the reading rows, and writes where the CPU
// went. The compiler optimises the command by that profile.
func (s *suite) writeProfile(to string) error {
	var raw bytes.Buffer
	if err := pprof.StartCPUProfile(&raw); err != nil {
		return err
	}
	err := s.recordAndRead()
	if pprof.StopCPUProfile(); err != nil {
		return err
	}
	p, err := profile.Parse(&raw)
	if err != nil {
		return err
	}
	for _, f := range p.Function { // the compiler needs no folder, and these are this machine's
		f.Filename = path.Base(f.Filename)
	}
	for _, m := range p.Mapping {
		m.File = path.Base(m.File)
	}
	var out bytes.Buffer
	if err := p.Compact().Write(&out); err != nil {
		return err
	}
	return os.WriteFile(to, out.Bytes(), 0o666)
}

func (s *suite) recordAndRead() error {
	for range 4 {
		traces, err := s.tracesToRead()
		if err != nil {
			return err
		}
		for _, trace := range traces {
			if _, err := report.New().Replay(recording.ReplayOptions{}, trace.path); err != nil {
				return err
			}
		}
	}
	return nil
}
