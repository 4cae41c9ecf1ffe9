package sample

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
)

func init() {
	adapter.Register(adapter.Adapter{Source: record.Sampler, NewDecoder: newDecoder})
}
