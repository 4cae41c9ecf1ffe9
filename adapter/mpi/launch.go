package mpi

import (
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
)

func init() {
	adapter.Register(adapter.Adapter{
		Name:       "MPI",
		Source:     record.MPI,
		Groups:     []*adapter.Groups{groups},
		NewDecoder: newDecoder,
	})
}
