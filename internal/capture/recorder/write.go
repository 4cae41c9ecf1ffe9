package recorder

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/capture/sampler"
	"github.com/weft/weft/internal/capture/symbols"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
)

// generation is a stretch of the trace on its way to the file, or an instalment of one.
type generation struct {
	number      uint32
	first, last int64
	seal        tracefile.BlockType
	definitions []definitionSet
	own         []*definition // the recorder's, the most needed first
	events      uint64        // written or lost
	blocks      []tracefile.Block
	bodies      bodies // of those blocks
	size        int
	retired     []*symbols.Module // their files are closed once this one is written

	chunks          []*sampler.Chunk
	sentAt          time.Time
	stacks, sampled []tracefile.Block // the definitions and records that the writer makes of the chunks

	isContinued bool   // instalments came before it
	earlier     uint32 // the blocks of those, which the writer counts
	unsealed    uint32 // after append: those and its own, or 0 if it has a seal

	sync *syncPoint // if set, this is no generation, and has nothing else
}

// noSeal is the seal of any instalment but the last.
const noSeal tracefile.BlockType = 0

type definitionSet struct {
	process uint32
	items   []*definition
}

// definition belongs to the writing goroutine once it is in a generation.
type definition struct {
	kind record.Kind
	id   uint32
	text string   // of a site, empty until it is resolved
	args []uint64 // if they are not an ID

	module *symbols.Module // nil for code outside any
	offset uint64
	caller bool
	line   int

	place *job.Place // of a process
}

func (d *definition) resolve(resolver *symbols.Resolver) {
	if d.text != "" { // it is in two sets of the generation
		return
	}
	find := resolver.ReturnAddress
	if d.caller {
		find = resolver.Caller
	}
	place := find(d.module, d.offset)
	d.text = strings.Join([]string{place.Function, place.File, place.Module}, "\x00")
	d.line, d.offset = place.Line, place.Offset
}

func (d *definition) record() *record.Record {
	args := []uint64{uint64(d.id)}
	if d.args != nil {
		args = d.args
	}
	if d.kind == record.Site {
		args = append(args, uint64(d.line), d.offset)
	}
	if d.place != nil && d.place.Ranked {
		args = append(args, uint64(d.place.Rank)+1, uint64(d.place.Ranks))
	}
	return &record.Record{
		Header: record.NewHeader(d.kind, len(args), 0) | record.HasBlob,
		Args:   args, Blob: []byte(d.text[:min(len(d.text), record.MaxBlob)]),
	}
}

// store decides what becomes of each generation. data is valid during the call.
type store interface {
	add(g *generation, data []byte) error
}

// whole stores every generation.
type whole struct{ out io.Writer }

func (w whole) add(_ *generation, data []byte) error {
	_, err := w.out.Write(data)
	return err
}

// writer belongs to the writing goroutine from the first generation on.
type writer struct {
	out       *output
	unwritten unwritten
	store     store
	follower  io.Writer // may be nil
	samples   sampler.Encoder
	share     share
	noted     record.Additions // in the current generation
	queued    chan struct{}    // has room for one; is sent to after the queue
}

// releaseAfter is how long debug information stays in memory after a site has needed it.
// Most sites are met as a program starts, and many together.
const releaseAfter = time.Second

const noRoomNote = "some constructs have no line, since debug information did not fit under weft's limit on address space (ulimit -v)"

// run stores generations until the queue is closed. After an error it keeps
// emptying the queue, so that the traced program runs on.
func (w *writer) run(header []byte, queue <-chan *generation) error {
	var resolver symbols.Resolver
	defer resolver.Close()
	var release <-chan time.Time // nil while the resolver holds nothing
	var buffer []byte
	var unsealed uint32
	_, err := w.out.Write(header)
	for {
		w.out.rest()
		var g *generation
		select {
		case <-release:
			resolver.Release()
			symbols.ReturnMemory()
			release = nil
			continue
		case g = <-queue:
		}
		if g == nil {
			return err
		}
		if g.sync != nil {
			close(g.sync.reached)
			continue
		}
		w.out.progress()
		if err == nil {
			if g.resolveSites(&resolver) {
				release = time.After(releaseAfter)
			}
			if resolver.LackedRoom() && g.seal != noSeal { // in each, since any may be dropped
				g.own = append(g.own, &definition{kind: record.Note, text: noRoomNote})
			}
			w.addSamples(g, queue)
			w.noteAdditions(g)
			g.earlier = unsealed
			buffer = g.append(buffer[:0])
			unsealed = g.unsealed
			err = w.store.add(g, buffer)
		}
		if err == nil && w.follower != nil {
			_, err = w.follower.Write(append(header, buffer...))
			header = nil
		}
		for _, module := range g.retired {
			module.Close()
		}
		if err == nil {
			w.unwritten.stored(g)
		} else {
			w.unwritten.drop(g)
		}
		g.bodies.release()
	}
}

// resolveSites reports whether there were new ones.
func (g *generation) resolveSites(resolver *symbols.Resolver) bool {
	sites := g.newSites()
	for _, d := range sites {
		d.resolve(resolver)
	}
	return len(sites) > 0
}

// newSites returns those that are not resolved, in the order that is quickest for that.
func (g *generation) newSites() (sites []*definition) {
	for _, set := range g.definitions {
		for _, d := range set.items {
			if d.kind == record.Site && d.text == "" {
				sites = append(sites, d)
			}
		}
	}
	slices.SortFunc(sites, func(a, b *definition) int {
		return cmp.Or(cmp.Compare(a.module.Path(), b.module.Path()), cmp.Compare(a.offset, b.offset))
	})
	return sites
}

// append puts definitions first and records by time, so that any prefix of the
// generation can be read.
func (g *generation) append(out []byte) []byte {
	var blocks []tracefile.Block
	var encoder tracefile.Encoder
	for _, set := range append(g.definitions, definitionSet{items: g.own}) {
		for i, d := range set.items {
			if encoder.Add(d.record()); encoder.Full() || i == len(set.items)-1 {
				blocks = append(blocks, encoder.Finish(tracefile.Block{Type: tracefile.Definitions, Process: set.process}))
			}
		}
	}
	records := slices.Concat(g.blocks, g.sampled)
	slices.SortStableFunc(records, func(a, b tracefile.Block) int { return cmp.Compare(a.First, b.First) })
	blocks = slices.Concat(blocks, g.stacks, records)
	if count := g.earlier + uint32(len(blocks)); g.seal == noSeal {
		g.unsealed = count
	} else {
		blocks = append(blocks, tracefile.Block{Type: g.seal, Sequence: count, First: g.first, Last: g.last})
	}
	for _, b := range blocks {
		b.Generation = g.number
		out = b.Append(out)
	}
	return out
}
