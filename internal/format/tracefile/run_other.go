//go:build !amd64

package tracefile

import "github.com/weft/weft/internal/capture/clock"

func (*Encoder) addVectorRun([]uint64, clock.Scale, uint64, int) (taken int) { return 0 }
