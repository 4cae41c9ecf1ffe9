package mpitest

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/tracefile"
)

// The stored numbers of the records of adapter/mpi and adapter/nvtx, which never change.
const (
	enterRecord      record.Kind = 0x600
	sendRecord       record.Kind = 0x601
	postRecord       record.Kind = 0x602
	collectiveRecord record.Kind = 0x603
	awaitRecord      record.Kind = 0x604
	leaveRecord      record.Kind = 0x608
	receivedRecord   record.Kind = 0x609
	foundRecord      record.Kind = 0x60a
	completedRecord  record.Kind = 0x60b
	pushRecord       record.Kind = 0x501
	popRecord        record.Kind = 0x503
)

// Class is that of a call, as records number it.
type Class uint64

// The classes that [Rank.Local] is of use for.
const (
	OneSided Class = 16
	IO       Class = 17
)

const (
	initCall            Class = 0
	finalizeCall        Class = 1
	sendCall            Class = 2
	localSendCall       Class = 3
	receiveCall         Class = 4
	localReceiveCall    Class = 5
	sendrecvCall        Class = 6
	probeCall           Class = 8
	waitCall            Class = 9
	collectiveCall      Class = 12
	localCollectiveCall Class = 13
)

const none = -1

// generationLength is as the recorder has it.
const generationLength = time.Second

// file is the trace of one rank, with one thread. It is open only while a generation is added.
type file struct {
	path string
	host Host
	err  error

	unwritten   []byte
	events      tracefile.Encoder
	samples     sampleTrack
	definitions []*record.Record
	strings     map[string]uint64
	sites       map[int]uint32 // by line
	generation  uint32
	blocks      uint32
	sealed      int64 // the end of the last generation
}

var epoch = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func newFile(path string, rank int, job *Job, host Host) *file {
	const firstPID = 1000
	f := &file{path: path, host: host, strings: make(map[string]uint64), sites: make(map[int]uint32)}
	f.samples.frames = make(map[string]uint64)
	f.unwritten = tracefile.AppendHeader(nil, epoch.Add(job.Start+host.Offset))
	f.define(record.Process, "app\x00"+host.Name, uint64(firstPID+rank), uint64(rank+1), uint64(job.Ranks))
	f.put(0, record.TrackStart, 0, 0, uint64(firstPID+rank))
	return f
}

func (f *file) define(kind record.Kind, text string, args ...uint64) {
	f.definitions = append(f.definitions, &record.Record{Header: record.NewHeader(kind, len(args), 0) | record.HasBlob, Args: args, Blob: []byte(text)})
}

func (f *file) text(s string) uint64 {
	if f.strings[s] == 0 {
		f.strings[s] = uint64(len(f.definitions))
		f.define(record.String, s, f.strings[s])
	}
	return f.strings[s]
}

func (f *file) site(line int) uint32 {
	if f.sites[line] == 0 {
		f.sites[line] = uint32(len(f.definitions))
		source := File
		if line == 0 {
			source = ""
		}
		f.define(record.Site, fmt.Sprint("main\x00", source, "\x00app"), uint64(f.sites[line]), uint64(line), uint64(line))
	}
	return f.sites[line]
}

// clock returns what the host's clock says at a true time.
func (f *file) clock(now time.Duration) int64 {
	gained := time.Duration(float64(now) * f.host.Drift)
	if f.host.Wander != nil {
		gained += f.host.Wander(now)
	}
	return int64(now + gained)
}

// put adds a record whose first refs arguments are strings.
func (f *file) put(now time.Duration, kind record.Kind, site uint32, refs int, args ...uint64) {
	at := f.clock(now)
	if isDue := at-f.sealed > int64(generationLength); f.events.Full() || isDue && f.events.Len() > 0 {
		f.seal(tracefile.Seal, f.events.Last(), nil)
	}
	const refsShift = 24
	f.events.Add(&record.Record{Header: record.NewHeader(kind, len(args), site) | record.Header(refs)<<refsShift, Time: at, Args: args})
}

// seal writes a generation, which may end with a record of the process itself.
func (f *file) seal(with tracefile.BlockType, end int64, own *record.Record) {
	var e tracefile.Encoder
	for _, r := range f.definitions {
		r.Time = f.sealed
		e.Add(r)
	}
	blocks := []tracefile.Block{
		e.Finish(tracefile.Block{Type: tracefile.Definitions, Process: 1}),
		f.events.Finish(tracefile.Block{Type: tracefile.Records, Process: 1, Track: 1, Sequence: f.blocks}),
	}
	blocks = append(blocks, f.samples.takeUntil(end)...)
	if own != nil {
		e.Add(own)
		blocks = append(blocks, e.Finish(tracefile.Block{Type: tracefile.Records, Process: 1}))
	}
	for _, b := range append(blocks, tracefile.Block{Type: with, Sequence: uint32(len(blocks)), First: f.sealed, Last: end}) {
		b.Generation = f.generation
		f.unwritten = b.Append(f.unwritten)
	}
	f.err = cmp.Or(f.err, f.write())
	f.generation++
	f.blocks++
	f.sealed = end
}

func (f *file) write() error {
	mode := os.O_APPEND
	if f.generation == 0 {
		mode = os.O_CREATE | os.O_TRUNC
	}
	out, err := os.OpenFile(f.path, os.O_WRONLY|mode, 0o666)
	if err != nil {
		return err
	}
	_, err = out.Write(f.unwritten)
	f.unwritten = nil
	return cmp.Or(err, out.Close())
}

func (f *file) finish(now time.Duration) error {
	end := f.clock(now)
	f.seal(tracefile.FinalSeal, end, &record.Record{Header: record.NewHeader(record.ProcessEnd, 0, 0), Time: end})
	return f.err
}
