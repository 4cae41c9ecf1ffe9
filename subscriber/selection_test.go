package subscriber_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/subscriber"
)

func TestSelection(t *testing.T) {
	assert.True(t, subscriber.Selection{}.Includes("any", "thing"))
	s := subscriber.Selection{From: time.Second, Streams: []string{"kokkos"}, Names: []string{"solve*", "fill"}}
	assert.Equal(t, []bool{true, true, false, false},
		[]bool{s.Includes("kokkos", "solve x"), s.Includes("kokkos", "fill"), s.Includes("kokkos", "refill"), s.Includes("ompt", "fill")})
	from, to := s.Window()
	assert.Equal(t, []time.Duration{time.Second, math.MaxInt64}, []time.Duration{from, to})
}
