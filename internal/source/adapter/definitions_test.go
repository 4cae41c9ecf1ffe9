package adapter

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/payload"
)

func TestByIDActsAsAMap(t *testing.T) {
	for seed := range uint64(20) {
		random, model := rand.New(rand.NewPCG(seed, 0)), map[uint32]int{}
		var table ByID[int]
		for step := range 5000 {
			id := random.Uint32N(10 + 200*uint32(seed))
			if random.IntN(10) == 0 {
				id = math.MaxUint32 - id
			}
			switch random.IntN(3) {
			case 0:
				table.Set(id, step)
				model[id] = step
			case 1:
				table.Delete(id)
				delete(model, id)
			}
			for _, asked := range []uint32{id, id / 2} {
				want, wanted := model[asked]
				got, found := table.Lookup(asked)
				if got != want || found != wanted || table.Get(asked) != want {
					t.Fatalf("seed %d: ID %d has %d, %t and not %d, %t", seed, asked, got, found, want, wanted)
				}
			}
		}
	}
}

func TestScatteredIDsTakeNoPages(t *testing.T) {
	var table ByID[string]
	for i := range uint32(1000) {
		table.Set((i+1)<<20, "a")
	}
	assert.Empty(t, table.pages)
}

func TestASharedTextIsKeptOnceThoughItIsDefinedAgain(t *testing.T) {
	named, err := payload.NewTable().Intern(payload.Payload{Name: "name", Line: 1})
	require.NoError(t, err)
	var s Strings
	s.Define(1, []byte("name"))
	s.Define(2, []byte("other"))
	s.Share(1, named)
	s.Share(2, named)
	s.Define(1, []byte("name"))
	assert.Same(t, unsafe.StringData(named.Name()), unsafe.StringData(s.Get(1)))
	assert.Equal(t, "other", s.Get(2))

	s.Define(1, []byte("changed"))
	assert.Equal(t, "changed", s.Get(1))
}

func TestAnEmptyTextIsDefinedAndAReleasedOneIsNot(t *testing.T) {
	var s Strings
	s.Define(1, nil)
	s.Define(2, []byte("a"))
	s.Release(2)
	s.Define(2, []byte("a"))
	for id, want := range map[uint32]bool{1: true, 2: false, 3: false} {
		text, defined := s.Lookup(id)
		assert.Equal(t, want, defined, id)
		assert.Empty(t, text, id)
	}
}
