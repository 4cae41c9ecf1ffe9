package encode

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/metadata"
)

func TestEveryByteIsQuotedAsPackageJSONDoes(t *testing.T) {
	for c := range 256 {
		text := string([]byte{'a', byte(c)})
		want, err := json.Marshal(text)
		require.NoError(t, err)
		assert.Equal(t, string(want), string(Quote(text)))
	}
}

func TestWhatJSONCannotHoldBecomesAString(t *testing.T) {
	key := metadata.NewKey("k")
	for want, attr := range map[string]metadata.Attr{
		`100`: key.Uint(100), `"101"`: key.Uint(101), `-100`: key.Int(-100), `"-101"`: key.Int(-101),
		`"-9223372036854775808"`: key.Int(math.MinInt64), `1000.5`: key.Float(1000.5), `"NaN"`: key.Float(math.NaN()),
		`false`: key.Bool(false), `"1"`: key.String("1"), `null`: {Key: key},
	} {
		assert.Equal(t, `{"k":`+want+`}`, string(AppendAttrs(nil, metadata.Set{attr}, 100)))
	}
}
