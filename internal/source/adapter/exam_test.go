package adapter

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTextIsFoundAcrossTheEdgesOfWindows(t *testing.T) {
	text := []byte("wanted")
	for _, edge := range []int{len(text), searchWindow, 2*searchWindow - len(text), 3 * searchWindow} {
		for end := edge; end <= edge+len(text); end++ {
			constants := append(make([]byte, end-len(text)), text...)
			assert.True(t, contains(bytes.NewReader(constants), text), end)
			assert.False(t, contains(bytes.NewReader(constants[:end-1]), text), end)
		}
	}
}

func TestASearchTakesTheSameMemoryForAnySize(t *testing.T) {
	allocations := func(size int) int {
		constants := make([]byte, size)
		return int(testing.AllocsPerRun(1, func() { contains(bytes.NewReader(constants), []byte("absent")) }))
	}
	assert.Equal(t, allocations(1), allocations(100*searchWindow))
}
