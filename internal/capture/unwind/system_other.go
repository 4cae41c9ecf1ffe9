//go:build !linux

package unwind

// Programs are sampled only on Linux.

import (
	"errors"
	"os"
)

func hasInode(*os.File, uint64, uint64) bool { return false }
func copyVDSO() (*os.File, error)            { return nil, errors.ErrUnsupported }
