package waits

// The critical path. Each rank has the path that led to where it is, and takes over another's when that
// ends its waiting. Paths share their beginnings, so they are kept as pieces that each name the one
// before. The pieces go to a stream, and only the path of the last rank is ever read.

import (
	"encoding/binary"
	"time"

	"github.com/weft/weft/internal/trace/spill"
)

const (
	mostPerPiece = 16
	// longestPiece is in bytes. A piece is the distance back to the one before, a rank, its end, a count, and so many shares.
	longestPiece = (4 + 2*mostPerPiece) * binary.MaxVarintLen64
)

// pathEnd is where a rank's path has got to.
type pathEnd struct {
	// piece is the offset of the last piece plus 1, or 0 if there is none. The shares come after that.
	piece  int64
	shares []pathShare
	// at is the end of the last share. It stays 0 unless the path is drawn.
	at time.Duration
}

type pathShare struct {
	doing  doingID
	length time.Duration
}

type paths struct {
	store   *spill.Store
	pieces  *spill.Stream
	encoded []byte
}

func newPaths(store *spill.Store) *paths { return &paths{store: store, pieces: store.Create()} }

// extend adds time of the rank's own.
func (p *paths) extend(r *rank, id doingID, length time.Duration) {
	if length == 0 {
		return
	}
	p.addShare(r, pathShare{id, length})
	if r.replay.drawn != nil {
		r.path.at = r.now
	}
}

func (p *paths) addShare(r *rank, more pathShare) {
	for i := range r.path.shares {
		if s := &r.path.shares[i]; s.doing == more.doing {
			s.length += more.length
			return
		}
	}
	if len(r.path.shares) == mostPerPiece {
		p.seal(r)
	}
	r.path.shares = append(r.path.shares, more)
}

// follow has a rank's path go on from that of another.
func (p *paths) follow(r, other *rank) {
	p.seal(other)
	r.path.piece = other.path.piece
	r.path.shares = r.path.shares[:0]
}

// seal turns a rank's shares into a piece.
func (p *paths) seal(r *rank) {
	if len(r.path.shares) == 0 {
		return
	}
	piece := p.pieces.Len() + 1
	encoded := binary.AppendUvarint(p.encoded[:0], uint64(piece-r.path.piece))
	encoded = binary.AppendUvarint(encoded, uint64(r.index))
	encoded = binary.AppendUvarint(encoded, uint64(r.path.at))
	encoded = binary.AppendUvarint(encoded, uint64(len(r.path.shares)))
	for _, s := range r.path.shares {
		encoded = binary.AppendUvarint(encoded, uint64(s.doing))
		encoded = binary.AppendUvarint(encoded, uint64(s.length))
	}
	p.pieces.Append(encoded)
	p.encoded = encoded
	r.path.piece = piece
	r.path.shares = r.path.shares[:0]
}

// walk yields the pieces of a path from the last back. After a failure of the store it yields none.
func (p *paths) walk(piece int64, yield func(rank int32, end time.Duration, shares []pathShare)) {
	const bufferSize = 8 << 10
	p.pieces.Close()
	if p.store.Err() != nil {
		return
	}
	buffer, bufferAt := make([]byte, bufferSize), p.pieces.Len()
	var shares []pathShare
	for piece > 0 {
		if at := piece - 1; at < bufferAt {
			bufferAt = max(0, at+longestPiece-bufferSize)
			_, _ = p.pieces.ReadAt(buffer, bufferAt) // the last piece leaves it short
			if p.store.Err() != nil {
				return
			}
		}
		unread := buffer[piece-1-bufferAt:]
		next := func() int64 {
			value, n := binary.Uvarint(unread)
			unread = unread[n:]
			return int64(value)
		}
		piece -= next()
		rank, end := int32(next()), time.Duration(next())
		shares = shares[:0]
		for range next() {
			shares = append(shares, pathShare{doingID(next()), time.Duration(next())})
		}
		yield(rank, end, shares)
	}
}
