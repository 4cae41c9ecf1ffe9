package forward

import "github.com/weft/weft/internal/format/record"

// placeCache holds the places that were used last. A program may have millions, each used
// once, and a place can always be made again. So there is one slot for each hash, and the
// cache grows, up to a limit, only while it keeps missing. The zero value is empty.
type placeCache struct {
	slots  []placeSlot // a power of two of them
	misses int         // since it last grew
}

type placeSlot struct {
	key    placeKey
	filled bool
	place  Place
}

const (
	minPlaces   = 1 << 4
	maxPlaces   = 1 << 14
	placeGrowth = 4
)

// placeKey is what a record says of its place.
type placeKey struct {
	stream, name, file     uint32
	typeVendor, kindVendor uint32
	numbers, position      uint64
}

// A key is written and compared by field, since a wider load of what was just stored would stall.

func (k *placeKey) read(r *record.Record) {
	k.stream = r.Site()
	k.name, k.file = uint32(r.Arg(argName)), uint32(r.Arg(argFile))
	k.typeVendor, k.kindVendor = uint32(r.Arg(argTypeVendor)), uint32(r.Arg(argKindVendor))
	k.numbers, k.position = r.Arg(argNumbers), r.Arg(argPosition)
}

func (k *placeKey) equal(other *placeKey) bool {
	samePayload := k.name == other.name && k.position == other.position && k.file == other.file
	sameNumbers := k.typeVendor == other.typeVendor && k.numbers == other.numbers && k.kindVendor == other.kindVendor
	return samePayload && sameNumbers && k.stream == other.stream
}

func (c *placeCache) slot(key *placeKey) *placeSlot {
	const golden = 0x9e3779b97f4a7c15
	hash := (uint64(key.stream)<<32 | uint64(key.name)) * golden
	hash = (hash>>32 ^ hash ^ key.numbers) * golden
	hash = (hash>>32 ^ hash ^ key.position ^ uint64(key.file)<<16) * golden
	return &c.slots[hash>>32&uint64(len(c.slots)-1)]
}

// find returns the place with a key, or nil.
func (c *placeCache) find(key *placeKey) *Place {
	if len(c.slots) == 0 {
		return nil
	}
	if s := c.slot(key); s.filled && s.key.equal(key) {
		return &s.place
	}
	return nil
}

// add returns the cache's copy of place, which is valid until the next call.
func (c *placeCache) add(key *placeKey, place Place) *Place {
	c.misses++
	if c.misses > len(c.slots) && len(c.slots) < maxPlaces {
		c.slots = make([]placeSlot, max(minPlaces, placeGrowth*len(c.slots)))
		c.misses = 0
	}
	s := c.slot(key)
	*s = placeSlot{key: *key, filled: true, place: place}
	return &s.place
}
