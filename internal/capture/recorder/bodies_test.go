package recorder

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBodiesShareNoMemory(t *testing.T) {
	var b bodies
	defer b.release()
	sizes := []int{1, len(page{}) / 2, len(page{})/2 - 1, 1, len(page{}) + 1, 100, len(page{}) / 2}
	var all [][]byte
	for i, size := range sizes {
		body := b.alloc(size)
		assert.Equal(t, size, cap(body))
		all = append(all, append(body, bytes.Repeat([]byte{byte(i)}, size)...))
	}
	for i, body := range all {
		assert.Equal(t, sizes[i], bytes.Count(body, []byte{byte(i)}), i)
	}
	assert.Len(t, b.pages, 2)
}
