package trace

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/metadata"
)

func TestAnEndOverridesAKeyThatItsBeginHasTwice(t *testing.T) {
	twice, added := metadata.NewKey("twice"), metadata.NewKey("added")
	merged := MergeAttrs(metadata.Set{twice.Int(1), twice.Int(2)}, metadata.Set{added.Int(3), twice.Int(4)})
	assert.Equal(t, metadata.Set{twice.Int(1), twice.Int(4), added.Int(3)}, merged)
}
