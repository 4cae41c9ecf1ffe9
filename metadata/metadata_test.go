package metadata

import (
	"math"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestValuesKeepTheirKind(t *testing.T) {
	key := NewKey("k")
	for _, test := range []struct {
		attr Attr
		kind Kind
		text string
	}{
		{Attr{}, KindNone, ""},
		{key.String("a\xff"), KindString, "a\xff"},
		{key.Int(math.MinInt64), KindInt, "-9223372036854775808"},
		{key.Uint(math.MaxUint64), KindUint, "18446744073709551615"},
		{key.Float(0.1), KindFloat, "0.1"},
		{key.Bool(true), KindBool, "true"},
		{key.Bytes([]byte{1, 0xab}), KindBytes, "01ab"},
	} {
		v := test.attr.Value
		assert.Equal(t, test.kind, v.Kind())
		assert.Equal(t, test.text, v.String())
		_, isInt := v.Int()
		_, isUint := v.Uint()
		_, isFloat := v.Float()
		_, isBool := v.Bool()
		_, isBytes := v.Bytes()
		assert.Equal(t,
			[]bool{test.kind == KindInt, test.kind == KindUint, test.kind == KindFloat, test.kind == KindBool, test.kind == KindBytes},
			[]bool{isInt, isUint, isFloat, isBool, isBytes})
	}
	n, _ := IntValue(-3).Int()
	assert.Equal(t, int64(-3), n)
	n, _ = UintValue(3).Int()
	assert.Zero(t, n)
}

func TestUnsignedTakesEitherSortOfInteger(t *testing.T) {
	for v, want := range map[Value]uint64{
		UintValue(math.MaxUint64): math.MaxUint64, IntValue(7): 7, IntValue(-7): 0, FloatValue(7): 0, BoolValue(true): 0, StringValue("7"): 0,
	} {
		assert.Equal(t, want, v.Unsigned(), v)
	}
}

func TestKeysOfOneNameAreOneKey(t *testing.T) {
	set := Set{NewKey("a").Int(1), NewKey("b").Int(2), NewKey("a").Int(3)}
	assert.Equal(t, IntValue(3), set.Get(NewKey("a")))
	assert.Equal(t, Value{}, set.Get(NewKey("c")))
	assert.Equal(t, "b", set[1].Key.Name())
	assert.Empty(t, Key{}.Name())
}

func TestStringsGetOneIDUnderContention(t *testing.T) {
	const count = 2000
	table := NewStrings()
	var ids [4][count]StringID
	var group sync.WaitGroup
	for g := range ids {
		group.Go(func() {
			for i := range count {
				ids[g][i], _ = table.Intern(strconv.Itoa(i))
				text, _ := table.Lookup(ids[g][i])
				assert.Equal(t, strconv.Itoa(i), text)
			}
		})
	}
	group.Wait()
	assert.Equal(t, [4][count]StringID{ids[0], ids[0], ids[0], ids[0]}, ids)
	for _, unknown := range []StringID{0, count + 1, math.MaxUint32} {
		_, ok := table.Lookup(unknown)
		assert.False(t, ok)
	}
	assert.Zero(t, testing.AllocsPerRun(100, func() { _, _ = table.Intern("7") }))
}

func TestObjectsOfEqualBitsStayApart(t *testing.T) {
	table := NewObjects()
	values := []Value{IntValue(1), UintValue(1), BoolValue(true), StringValue("1"), BytesValue([]byte("1")), FloatValue(math.NaN())}
	for range 2 {
		for i, value := range values {
			id, err := table.Intern(value)
			require.NoError(t, err)
			assert.Equal(t, ObjectID(i+1), id)
			found, _ := table.Lookup(id)
			assert.Equal(t, value, found)
		}
	}
}

func TestAFullTableSaysSo(t *testing.T) {
	table := NewStrings()
	table.table.limit = 1
	first, err := table.Intern("first")
	require.NoError(t, err)
	_, err = table.Intern("second")
	require.ErrorIs(t, err, ErrFull)
	again, err := table.Intern("first")
	require.NoError(t, err)
	assert.Equal(t, first, again)
}
