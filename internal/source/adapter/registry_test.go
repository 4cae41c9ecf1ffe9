package adapter

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/format/record"
)

// with gives a test a registry of its own.
func with(t *testing.T, adapters ...Adapter) {
	before := registered
	t.Cleanup(func() { registered = before })
	registered = nil
	for _, a := range adapters {
		Register(a)
	}
}

func noDecoder(*Process) func(*Track) Decoder { return nil }

func TestAdaptersAreInTheOrderOfTheirSourcesHoweverTheyCame(t *testing.T) {
	with(t,
		Adapter{Name: "third", Source: record.XPTI},
		Adapter{Source: record.XPTI, NewDecoder: noDecoder},
		Adapter{Name: "second", Source: record.Kokkos},
		Adapter{Name: "fourth", Source: record.XPTI},
		Adapter{Name: "first", Source: record.OMPT})
	assert.Equal(t, []string{"first", "second", "third", "fourth"}, Runtimes())
	assert.NotNil(t, DecoderOf(record.XPTI))
	assert.Nil(t, DecoderOf(record.Kokkos))
	assert.Nil(t, DecoderOf(record.Sources+1))
}

func TestTwoAdaptersCannotClaimTheSame(t *testing.T) {
	for want, a := range map[string]Adapter{
		"two adapters decode the records of source 1": {Source: record.OMPT, NewDecoder: noDecoder},
		"two adapters have the stream db":             {Groups: []*Groups{{Stream: "db"}}},
		"two adapters have the option --fast":         {Options: []*Option{{Name: "fast"}}},
	} {
		with(t, a)
		assert.PanicsWithError(t, want, func() { Register(a) })
		assert.Len(t, All(), 1)
	}
}

func TestALaunchIsCheckedAgainstWhatAdaptersDeclare(t *testing.T) {
	with(t, Adapter{
		Groups:  []*Groups{{Stream: "db", Frame: "core", Optional: []Group{{Name: "reads"}, {Name: "writes"}}}, {Stream: "log", Frame: "all"}},
		Options: []*Option{{Name: "fast", Switch: true}, {Name: "mode", Choices: []string{"a", "b", "c"}}, {Name: "path"}},
	})
	good := Launch{Only: []string{"db.reads", "log.debug", "other.any"}, Options: Values{"fast": "true", "mode": "", "path": "any"}}
	require.NoError(t, good.Check())
	for want, l := range map[string]Launch{
		`--fast takes true or false, not "yes"`:                               {Options: Values{"fast": "yes"}},
		`--mode takes a, b or c, not "d"`:                                     {Options: Values{"mode": "d"}},
		"no runtime has the option \"fats\"; `weft record --help` lists them": {Options: Values{"fats": ""}},
		`db has no group "read"; it has core and reads, writes`:               {Only: []string{"db.read"}},
		"the other groups need db.core; exclude db to leave out all":          {Exclude: []string{"db.core"}},
	} {
		assert.EqualError(t, l.Check(), want)
	}
}

func TestAnOptionThatIsNotGivenHasItsDefault(t *testing.T) {
	fast, mode := &Option{Name: "fast", Switch: true}, &Option{Name: "mode", Choices: []string{"a", "b"}}
	for _, none := range []Values{nil, {"fast": "", "mode": ""}} {
		assert.False(t, none.IsOn(fast))
		assert.Equal(t, "a", none.Of(mode))
	}
	given := Values{"fast": "true", "mode": "b"}
	assert.True(t, given.IsOn(fast))
	assert.Equal(t, "b", given.Of(mode))
}
