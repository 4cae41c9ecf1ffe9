package payload

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIDsNeverChange(t *testing.T) {
	p := Payload{Name: "query", File: "mydb/query.go", Line: 12, Column: 3, Module: "db", Address: 0x40, Stack: "a;b"}
	assert.Equal(t, "ebbba67f2a9016b199f3ab54531f19c4", p.ID().String())
}

func TestTheZeroInternedHasNoID(t *testing.T) {
	assert.Zero(t, new(Interned).ID())
}

func TestEveryFieldIsPartOfTheIdentity(t *testing.T) {
	payloads := []Payload{
		{Name: "a"}, {File: "a"}, {Module: "a"}, {Stack: "a"}, {Line: 1}, {Column: 1}, {Address: 1}, {Address: 2},
		{Name: "ab", File: "c"}, {Name: "a", File: "bc"}, {Name: "costarring"}, {Name: "liquid"},
	}
	table, ids := NewTable(), make(map[ID]bool)
	for _, p := range payloads {
		interned, err := table.Intern(p)
		require.NoError(t, err)
		again, _ := table.Intern(p)
		found, _ := table.Lookup(p.ID())
		assert.Same(t, interned, again)
		assert.Same(t, interned, found)
		assert.Equal(t, p, interned.Payload())
		ids[interned.ID()] = true
	}
	assert.Len(t, ids, len(payloads))
	_, err := table.Intern(Payload{})
	assert.ErrorIs(t, err, ErrEmpty)
}

func TestCollidingPayloadsStayApart(t *testing.T) {
	table := NewTable()
	table.mask = 0
	first, _ := table.Intern(Payload{Name: "first"})
	second, _ := table.Intern(Payload{Name: "second"})
	found, _ := table.Intern(Payload{Name: "first"})
	assert.Equal(t, []string{"first", "second", "first"}, []string{first.Name(), second.Name(), found.Name()})
	assert.Same(t, first, found)
}

func TestEveryFieldKeepsCollidingPayloadsApart(t *testing.T) {
	payloads := []Payload{
		{Name: "a"}, {Name: "a", File: "a"}, {Name: "a", Module: "a"}, {Name: "a", Stack: "a"},
		{Name: "a", Line: 1}, {Name: "a", Column: 1}, {Name: "a", Address: 1}, {Name: "b", Address: 1}, {Name: "b"},
	}
	for _, first := range payloads {
		for _, second := range payloads {
			table := &Table{mask: 0}
			a, _ := table.Intern(first)
			b, _ := table.Intern(second)
			assert.Equal(t, first == second, a == b, "%v and %v", first, second)
			assert.Equal(t, second, b.Payload())
		}
	}
}

func TestWhoeverHoldsAPayloadCanLookItUp(t *testing.T) {
	const goroutines, count = 4, 2000
	table := NewTable()
	var held [goroutines][count]*Interned
	var running sync.WaitGroup
	for g := range held {
		running.Go(func() {
			for i := range count {
				held[g][i], _ = table.Intern(Payload{Line: 1 + i})
				if i < count/2 { // the first lookup comes when the table is half full
					continue
				}
				for _, want := range []*Interned{held[g][i], held[g][i-count/2]} {
					found, _ := table.Lookup(want.ID())
					assert.Same(t, want, found)
				}
			}
		})
	}
	running.Wait()
	for g := range held {
		assert.True(t, slices.Equal(held[0][:], held[g][:]), "goroutine %d has other pointers", g)
	}
	_, found := table.Lookup(Payload{Name: "absent"}.ID())
	assert.False(t, found)
}

func TestAMillionPayloadsHaveAMillionOrderedIDs(t *testing.T) {
	const count = 1_000_000
	random := rand.New(rand.NewPCG(1, 2))
	long, short := make([]ID, count), make([]uint64, count)
	for i := range long {
		long[i] = Payload{
			Name: strconv.Itoa(random.IntN(count)), File: strconv.Itoa(random.IntN(count)),
			Line: random.IntN(200_000), Column: random.IntN(2000), Address: uint64(random.Uint32()),
		}.ID()
		short[i] = long[i].Uint64()
	}
	slices.SortFunc(long, ID.Compare)
	slices.Sort(short)
	assert.Len(t, slices.Compact(long), count)
	assert.Len(t, slices.Compact(short), count)
	assert.Equal(t, -1, ID{}.Compare(long[0]))
	assert.Equal(t, []int{1, 0, -1}, []int{ID{2, 1}.Compare(ID{1, 2}), long[0].Compare(ID{long[0].Hi, long[0].Lo}), ID{1, 1}.Compare(ID{1, 2})})
}

func TestLocation(t *testing.T) {
	for want, p := range map[string]Payload{
		"a.c:3": {File: "/src/a.c", Line: 3, Address: 1}, "lib.so+0x1f": {Module: "lib.so", Address: 31},
		"a.c": {File: "a.c"}, "0x1f": {Address: 31}, "": {Name: "only"},
	} {
		assert.Equal(t, want, p.Location())
	}
}

// These compile only while both types are comparable, as they were in 1.0.
var (
	_ map[Table]bool
	_ map[Interned]bool
)
