package stream

// Invariants of the vendor registry:
//
//  1. Names are added under mu and never change or go away, so a number means
//     the same for the life of the process.
//  2. Each slot is published through an atomic pointer, so readers take no lock.

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/metadata"
)

// As in XPTI, a user-defined number is vendor<<8 | userDefined | index.
const (
	userDefined = 0x80
	maxVendors  = 254
)

// Vendor is a namespace for user-defined types and kinds, usually that of one
// runtime. Vendors are process-wide, so that a runtime can export its
// vocabulary as variables. There is room for 254 of them.
type Vendor struct {
	id   uint16
	name string
	defs [2][userDefined]atomic.Pointer[definition]
	mu   sync.Mutex
}

// namespace selects one of the two rows of Vendor.defs.
type namespace int

const (
	typeNames namespace = iota
	kindNames
)

type definition struct {
	name   string
	paired bool
}

type vendorRegistry struct {
	mu   sync.Mutex
	byID [256]atomic.Pointer[Vendor]
}

var vendors vendorRegistry

// NewVendor returns the vendor called name, registering it if need be. When
// no room is left, the error wraps [metadata.ErrFull].
func NewVendor(name string) (*Vendor, error) { return vendors.register(name) }

func (r *vendorRegistry) register(name string) (*Vendor, error) {
	if name == "" {
		return nil, errors.New("a vendor needs a name")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for id := uint16(1); id <= maxVendors; id++ {
		v := r.byID[id].Load()
		if v == nil {
			v = &Vendor{id: id, name: name}
			r.byID[id].Store(v)
		}
		if v.name == name {
			return v, nil
		}
	}
	return nil, fmt.Errorf("vendor %q: %w: the limit is %d vendors", name, metadata.ErrFull, maxVendors)
}

// owner returns the vendor of a user-defined number, or nil.
func (r *vendorRegistry) owner(number uint16) *Vendor {
	if number&userDefined == 0 {
		return nil
	}
	return r.byID[number>>8].Load()
}

func (r *vendorRegistry) lookup(number uint16, space namespace) definition {
	if v := r.owner(number); v != nil {
		if def := v.defs[space][number%userDefined].Load(); def != nil {
			return *def
		}
	}
	return definition{}
}

// Vendor returns the vendor that defined t, or nil if t is predefined.
func (t Type) Vendor() *Vendor { return vendors.owner(uint16(t)) }

// Vendor returns the vendor that defined k, or nil if k is predefined.
func (k Kind) Vendor() *Vendor { return vendors.owner(uint16(k)) }

// Name returns the name that v was registered under.
func (v *Vendor) Name() string { return v.name }

// Span defines the pair of types name_begin and name_end, and returns the
// first. A vendor has room for 64 spans and instants together. Defining the
// same name again gives the same type.
func (v *Vendor) Span(name string) (Type, error) {
	number, err := v.define(typeNames, 2, definition{name: name, paired: true})
	return Type(number), err
}

// Instant is like [Vendor.Span] for a type that opens nothing.
func (v *Vendor) Instant(name string) (Type, error) {
	number, err := v.define(typeNames, 2, definition{name: name})
	return Type(number), err
}

// Kind defines a kind. A vendor has room for 128. Defining the same name again
// gives the same kind.
func (v *Vendor) Kind(name string) (Kind, error) {
	number, err := v.define(kindNames, 1, definition{name: name})
	return Kind(number), err
}

func (v *Vendor) define(space namespace, stride uint16, def definition) (uint16, error) {
	if def.name == "" {
		return 0, fmt.Errorf("vendor %q: a type or kind needs a name", v.name)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for i := uint16(0); i < userDefined; i += stride {
		slot := &v.defs[space][i]
		slot.CompareAndSwap(nil, &def)
		if *slot.Load() == def {
			return v.id<<8 | userDefined | i, nil
		}
	}
	return 0, fmt.Errorf("vendor %q, %q: %w: the limit is %d", v.name, def.name, metadata.ErrFull, userDefined/stride)
}

// Must returns value, or panics if err is not nil. It is for package-level
// variables:
//
//	var vendor = stream.Must(stream.NewVendor("mydb"))
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
