package tracefile

import "sync"

// chunkSize holds most generations of a small file, and several of the usual blocks.
const chunkSize = 256 << 10

// workspace is the memory for merging. It is used again for each generation, and then for the next file.
type workspace struct {
	blocks []Block  // of the generation
	chunks [][]byte // their bodies are in these
	full   int      // how many of the chunks have no more room
	spare  []*decoder
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// keep adds a copy of b to the blocks.
func (w *workspace) keep(b Block) {
	size := len(b.Body)
	for w.full < len(w.chunks) && len(w.chunks[w.full])+size > cap(w.chunks[w.full]) {
		w.full++
	}
	if w.full == len(w.chunks) {
		w.chunks = append(w.chunks, make([]byte, 0, max(size, chunkSize)))
	}
	at := len(w.chunks[w.full])
	w.chunks[w.full] = append(w.chunks[w.full], b.Body...)
	b.Body = w.chunks[w.full][at:]
	w.blocks = append(w.blocks, b)
}

// forgetBlocks keeps the chunks that were used, so that memory follows the latest generation.
func (w *workspace) forgetBlocks() {
	var used [][]byte
	for _, chunk := range w.chunks {
		if len(chunk) > 0 {
			used = append(used, chunk[:0])
		}
	}
	if len(used) > 0 {
		w.chunks = used
	}
	w.full = 0
	clear(w.blocks)
	w.blocks = w.blocks[:0]
}
