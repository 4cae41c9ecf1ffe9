package page

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fitNames fits data that has so many names, however short its lists are.
func fitNames(count int, each string) ([]byte, error) {
	d := &data{nameData: nameData{Names: slices.Repeat([]name{{Whole: each}}, count)}}
	return fit(1, func(int) *data { return d })
}

func TestTextsAreCutByTheirSizeInThePage(t *testing.T) {
	encoded, err := fitNames(6000, strings.Repeat("<", 300))
	require.NoError(t, err)
	assert.LessOrEqual(t, len(encoded), maxData)
	assert.True(t, json.Valid(encoded))
}

func TestDataThatCannotFitIsAnError(t *testing.T) {
	_, err := fitNames(40_000, strings.Repeat("a", 250))
	assert.ErrorIs(t, err, errTooLarge)
}
