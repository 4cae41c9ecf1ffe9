//go:build !linux

package symbols

// Programs are recorded only on Linux. Elsewhere, nothing is mapped, and so nothing is named.

import (
	"errors"
	"os"
)

func hasRoom(uint64) bool                              { return true }
func mapFile(*os.File, uint64, uint64) ([]byte, error) { return nil, errors.ErrUnsupported }
func mapBlank(uint64) ([]byte, error)                  { return nil, errors.ErrUnsupported }
func mappedResident() uint64                           { return 0 }
func evict([]byte)                                     {}
func unmap([]byte)                                     {}
