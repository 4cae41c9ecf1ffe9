package wire

import "strconv"

// Anchor is the file that a reader is given. Its texts are like those of [Definitions.String].
type Anchor struct {
	Creator, Description string
	Properties           []Property
	// ID tells the archive from others.
	ID uint64
}

// Property is a fact about the whole archive.
type Property struct {
	Name  string
	Value bool
}

// Write takes definitions that are complete.
func (a Anchor) Write(out File, d *Definitions) {
	const (
		anchorFormat, traceFormat = 3, 2
		major, minor, patch       = 3, 0, 0
		plainFiles, uncompressed  = 1, 1
		machine                   = ""
		snapshots, thumbnails     = 0, 0
	)
	f := fields{chunkHeader, littleEndian}.text("OTF2")
	f = append(f, anchorFormat, traceFormat, major, minor, patch)
	f = f.fixed64(smallestChunk).fixed64(uint64(d.chunks.size)).u8(plainFiles).u8(uncompressed)
	f = f.fixed64(d.locations).fixed64(d.count)
	f = f.text(machine).text(a.Creator).text(a.Description)
	f = f.fixed32(uint32(len(a.Properties)))
	for _, p := range a.Properties {
		f = f.text(p.Name).text(strconv.FormatBool(p.Value))
	}
	f = f.fixed64(a.ID).fixed32(snapshots).fixed32(thumbnails)
	out.Append(append(f, endOfFile, endOfBuffer, 0))
}
