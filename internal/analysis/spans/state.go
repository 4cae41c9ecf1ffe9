package spans

// Indexed holds an analysis's own state for each row or track, by its Index.
type Indexed[T any] []*T

// At returns the state at index i, which begins as the zero value.
func (x *Indexed[T]) At(i int) *T {
	if i < len(*x) && (*x)[i] != nil {
		return (*x)[i]
	}
	return x.add(i)
}

func (x *Indexed[T]) add(i int) *T {
	for len(*x) <= i {
		*x = append(*x, nil)
	}
	(*x)[i] = new(T)
	return (*x)[i]
}

// All yields the states that have been asked for, in order.
func (x Indexed[T]) All(yield func(int, *T) bool) {
	for i, state := range x {
		if state != nil && !yield(i, state) {
			return
		}
	}
}

// Spares holds values to be used again. Steady garbage would keep the collector's
// write barrier on, which slows all of reading by a third on one core.
type Spares[T any] []*T

// Get returns a value, which is as it was left if it is not new.
func (s *Spares[T]) Get() *T {
	if len(*s) == 0 {
		return new(T)
	}
	last := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return last
}

// Put takes a value that nothing refers to any more.
func (s *Spares[T]) Put(value *T) { *s = append(*s, value) }
