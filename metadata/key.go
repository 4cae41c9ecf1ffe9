package metadata

import (
	"strings"

	"github.com/puzpuzpuz/xsync/v3"
)

// Key names an attribute. Keys are process-wide: two keys made from the same
// name are equal, and comparing them costs one instruction.
type Key struct{ name *string }

var keys = xsync.NewMapOf[string, Key]()

// NewKey returns the key called name. Keys are never freed, so names should
// come from a fixed set.
func NewKey(name string) Key {
	if key, ok := keys.Load(name); ok {
		return key
	}
	owned := strings.Clone(name)
	key, _ := keys.LoadOrStore(owned, Key{&owned})
	return key
}

// Keys returns the keys that have been made so far, in no order.
func Keys() (all []Key) {
	keys.Range(func(_ string, key Key) bool {
		all = append(all, key)
		return true
	})
	return all
}

// Name returns the name that k was made from; that of the zero Key is empty.
func (k Key) Name() string {
	if k.name == nil {
		return ""
	}
	return *k.name
}

// String returns the attribute k=s.
func (k Key) String(s string) Attr { return Attr{k, StringValue(s)} }

// Int returns the attribute k=n.
func (k Key) Int(n int64) Attr { return Attr{k, IntValue(n)} }

// Uint returns the attribute k=n.
func (k Key) Uint(n uint64) Attr { return Attr{k, UintValue(n)} }

// Float returns the attribute k=f.
func (k Key) Float(f float64) Attr { return Attr{k, FloatValue(f)} }

// Bool returns the attribute k=b.
func (k Key) Bool(b bool) Attr { return Attr{k, BoolValue(b)} }

// Bytes returns the attribute k=b. It copies b.
func (k Key) Bytes(b []byte) Attr { return Attr{k, BytesValue(b)} }

// Attr is a key with its value.
type Attr struct {
	Key   Key
	Value Value
}

// Set is a short list of attributes in the order in which they were given.
type Set []Attr

// Get returns the value of key, or the zero Value. If key occurs more than
// once, the last one counts.
func (s Set) Get(key Key) Value {
	for i := len(s) - 1; i >= 0; i-- { // an iterator would copy each attribute
		if s[i].Key == key {
			return s[i].Value
		}
	}
	return Value{}
}
