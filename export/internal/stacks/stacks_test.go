package stacks

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// recursion returns a stack of two functions that differs for each number below 2*Most.
func recursion(places *payload.Table, number int) (innermost *payload.Frame) {
	for bit := Most; bit > 0; bit /= 2 {
		name := "left"
		if number&bit != 0 {
			name = "right"
		}
		innermost = &payload.Frame{Place: stream.Must(places.Intern(payload.Payload{Name: name})), Caller: innermost}
	}
	return innermost
}

func TestATableStaysSmallAndLosesNoSample(t *testing.T) {
	const depth = 17
	places := payload.NewTable()
	var streaming, keeping Table
	first, _ := keeping.Keep(recursion(places, 0))
	for number := range Most {
		stack := recursion(places, number)
		if f := streaming.Stream(stack); f.Depth != depth {
			require.Fail(t, "a stack that is streamed lacks callers", number)
		}
		keeping.Keep(stack)
	}
	assert.Less(t, len(streaming.frames), Most+2*depth)
	assert.Less(t, len(keeping.frames), Most+2*depth)

	again, isWhole := keeping.Keep(recursion(payload.NewTable(), 0))
	assert.True(t, isWhole)
	assert.Same(t, first, again, "another file's frames are the same stack")

	late, isWhole := keeping.Keep(recursion(places, Most+1))
	assert.False(t, isWhole)
	assert.Equal(t, []string{"right", LeftOut.Name}, []string{late.Name, late.Caller.Name})
}
