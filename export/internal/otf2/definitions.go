package otf2

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/weft/weft/export/internal/otf2/wire"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/recording"
)

// definer writes the global definitions.
type definer struct {
	*catalog
	out     *wire.Definitions
	strings uint32 // so far
	ids     map[string]uint32
	uses    map[string]int // of the names that must be unique
	groups  uint32
}

// writeDefinitions also writes the anchor. No event is earlier than from.
func writeDefinitions(folder *folder, c *catalog, summary recording.Summary, from time.Duration) error {
	file := folder.create(definitionsName)
	d := &definer{
		catalog: c, out: wire.NewDefinitions(file, max(c.jobs.ranks, c.threadsInTeams())),
		ids: make(map[string]uint32), uses: make(map[string]int),
	}
	last := from
	for _, p := range c.processes {
		last = max(last, p.last)
	}
	d.out.Clock(summary.Start, from, last)
	if err := d.numberedStrings(); err != nil {
		return err
	}
	d.paradigms()
	d.systemTree()
	d.locations()
	d.code()
	d.samples()
	d.communicators()
	d.teams()
	d.out.Close()

	anchor := folder.create(anchorName)
	wire.Anchor{
		Creator: "weft", Description: d.fit(strings.Join(slices.Concat(summary.Notes, c.tally.notes()), "; ")),
		Properties: c.tally.properties(summary), ID: xxhash.Sum64String(fmt.Sprint(summary.Start.UnixNano(), from, last, file.written, len(file.buffer))),
	}.Write(anchor, d.out)
	return cmp.Or(file.close(), anchor.close())
}

// fit returns text that OTF2 can hold, and that its tools can print as it is.
func (d *definer) fit(text string) string {
	const ellipsis = "..."
	text = safetext.Printable(text)
	if len(text) <= wire.LongestText {
		return text
	}
	d.tally.cutTexts++
	return strings.ToValidUTF8(text[:wire.LongestText-len(ellipsis)], "") + ellipsis
}

// newString takes text that fits.
func (d *definer) newString(text string) uint32 {
	d.out.String(d.strings, text)
	d.strings++
	return d.strings - 1
}

// text returns the ID of a string, which it defines if need be.
func (d *definer) text(text string) uint32 {
	id, isKnown := d.ids[text]
	if !isKnown {
		id = d.newString(d.fit(text))
		d.ids[text] = id
	}
	return id
}

// unique is text for the name of a location or of its group. ViTE fails if two have the same.
func (d *definer) unique(name string) uint32 {
	name = d.fit(name)
	for d.uses[name] > 0 {
		d.uses[name]++
		name = fmt.Sprint(name, " #", d.uses[name])
	}
	d.uses[name] = 1
	return d.newString(name)
}

// numberedStrings defines those whose IDs are in events already.
func (d *definer) numberedStrings() error {
	for _, text := range slices.Concat(leadingStrings[:], d.programs.list) {
		d.ids[text] = d.newString(d.fit(text))
	}
	for _, p := range d.processes {
		err := p.texts.consume(func(texts *os.File) error { return d.copyTexts(bufio.NewReader(texts), p.textCount) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *definer) copyTexts(in *bufio.Reader, count uint64) error {
	var text []byte
	for range count {
		length, err := binary.ReadUvarint(in)
		if err != nil {
			return err
		}
		text = slices.Grow(text[:0], int(length))[:length]
		if _, err := io.ReadFull(in, text); err != nil {
			return err
		}
		d.newString(d.fit(string(text)))
	}
	return nil
}

func (d *definer) paradigms() {
	hasRegionOf := func(p wire.Paradigm) bool {
		return slices.ContainsFunc(d.regions.list, func(r region) bool { return r.paradigm == p })
	}
	if len(d.jobs.list) > 0 || hasRegionOf(wire.MPI) {
		d.out.Paradigm(wire.MPI, d.text("MPI"), wire.ClassProcess)
	}
	if hasRegionOf(wire.OpenMP) {
		d.out.Paradigm(wire.OpenMP, d.text("OpenMP"), wire.ClassForkJoin)
	}
}

// systemTree defines a machine, its hosts, and their processes.
func (d *definer) systemTree() {
	const root, firstHost = 0, 1
	d.out.Node(root, d.unique("all hosts"), d.text("machine"), wire.Undefined, wire.Machine)
	var hosts table[string]
	for _, p := range d.processes {
		hosts.id(p.identity.Host)
	}
	for i, host := range hosts.list {
		d.out.Node(firstHost+uint32(i), d.unique(cmp.Or(host, "unknown host")), d.text("node"), root, wire.SharedMemory)
	}
	for _, p := range d.processes {
		d.out.Process(p.id, d.unique(p.title), firstHost+hosts.id(p.identity.Host))
	}
}

func (d *definer) locations() {
	for _, p := range d.processes {
		for _, l := range slices.SortedFunc(slices.Values(p.locations), byNumber) {
			d.out.Location(p.locationID(l), d.unique(l.name+p.suffix), l.locationType(), l.events, p.id)
		}
	}
}

func byNumber(a, b *location) int { return cmp.Compare(a.number, b.number) }

// code defines the regions, the calls' sites and the attributes.
func (d *definer) code() {
	for id, r := range d.regions.list {
		defined := wire.Region{
			Name: d.text(r.name), Description: d.text(r.description), File: d.text(r.file), Line: uint32(r.line),
			Role: r.role, Paradigm: r.paradigm,
		}
		d.out.Region(uint32(id), defined)
	}
	for id, s := range d.sites.list {
		d.out.SourceLocation(uint32(id), d.text(s.file), uint32(s.line))
	}
	for id, a := range d.attributes.list {
		d.out.Attribute(uint32(id), d.text(a.name), d.text(a.description), a.of)
	}
}
