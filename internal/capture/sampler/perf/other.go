//go:build !linux

package perf

import (
	"errors"
	"time"
)

// Events exist only on Linux.
type Events struct{}

// Warm does nothing.
func Warm() {}

// Open fails.
func Open(Config, int) (*Events, error) { return nil, errors.ErrUnsupported }

func (*Events) Read(int64, func(*Event)) {}
func (*Events) Wakers() []int            { return nil }
func (*Events) IsFilling() bool          { return false }
func (*Events) IsBlind() bool            { return false }
func (*Events) Room() Room               { return Room{} }
func (*Events) Close()                   {}
func (*Events) Slack() time.Duration     { return 0 }
