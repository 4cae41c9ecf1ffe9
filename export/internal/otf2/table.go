package otf2

// table numbers things from 0, in the order in which they first come. The zero value is ready.
type table[T comparable] struct {
	ids  map[T]uint32
	list []T
}

func (t *table[T]) id(item T) uint32 {
	id, isKnown := t.ids[item]
	if !isKnown {
		if t.ids == nil {
			t.ids = make(map[T]uint32)
		}
		id = uint32(len(t.list))
		t.ids[item] = id
		t.list = append(t.list, item)
	}
	return id
}

// adopt takes in the list of another table, and returns the IDs that its items have here.
func (t *table[T]) adopt(list []T) []uint32 {
	ids := make([]uint32, len(list))
	for i, item := range list {
		ids[i] = t.id(item)
	}
	return ids
}
