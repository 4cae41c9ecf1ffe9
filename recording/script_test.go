package recording_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/stream"
)

// script turns any bytes into well-formed blocks, whose records are likely to refer to each other.
type script struct {
	data    []byte
	now     int64
	strings []string

	// The file is that of a host of a job, with two of its ranks.
	host, ranks int
	start       time.Time
	process     int            // from 0: whose record is being made
	counts      map[string]int // of messages and collectives
}

// words are the strings from ID 1 that decoders look for: streams, keys, and then values.
var words = []string{
	"sycl\x001", "sycl.experimental.mem_alloc\x001", "sycl.experimental.buffer\x001", "ur.call\x001", "app\x001", "ompt\x001", "kokkos\x001", "weft\x001",
	"role", "kernel_name", "from_source", "enqueue_kernel_data", "queue_id", "queue_handle", "is_inorder", "sycl_device", "event", "memory_object",
	"memory_handle", "memory_ptr", "memory_size", "src_memory_ptr", "dest_memory_ptr", "bytes", "address", "space", "source", "target", "suspended", "resumed",
	"command_group_node", "queue::memcpy", "host task", "urEnqueueKernelLaunch", "urEnqueueUSMMemcpy", "urUSMDeviceAlloc", "malloc_host",
	"Kokkos::Tools::invoke_kokkosp_callback: Kokkos Profile Tool Fence", "Kokkos::scratch", "N1a1bE/3Tag", "Scalar", "", "\xff\x1b<\"\x00 and twenty more bytes",
}

const streamWords, keyWords, sites = 8, 22, 4

var extremes = []uint64{1 << 20, 1 << 31, 1<<31 | 1, 1 << 32, 3 << 32, 1_000_000, 1 << 56, 1 << 62, math.MaxInt64, 1 << 63, math.MaxUint64, math.Float64bits(math.NaN())}

var types = []stream.Type{
	stream.RegionBegin, stream.RegionEnd, stream.TaskBegin, stream.TaskEnd, stream.WaitBegin, stream.WaitEnd, stream.Lock, stream.LockEnd,
	stream.TransferBegin, stream.TransferBegin | 1, stream.MemAllocBegin, stream.MemAllocEnd, stream.MemReleaseBegin, stream.MemReleaseBegin | 1,
	stream.NodeCreate, stream.EdgeCreate, stream.QueueCreate, stream.QueueDestroy, stream.Diagnostics, stream.MemObjectConstruct, 0x180, 0x181,
}

func newScript(data []byte) *script {
	return &script{data: data, strings: words[:len(words):len(words)], ranks: 2, start: time.Unix(1, 0)}
}

func (s *script) below(n int) (value int) {
	if len(s.data) > 0 {
		value, s.data = int(s.data[0])%n, s.data[1:]
	}
	return value
}

func (s *script) number() uint64 {
	switch n := s.below(256); {
	case n < 160:
		return uint64(n % 4)
	case n < 240:
		return uint64(n-160) * uint64(len(words)+sites) / 80
	default:
		return extremes[n%len(extremes)]
	}
}

func (s *script) numbers(n int) (all []uint64) {
	for range n {
		all = append(all, s.number())
	}
	return all
}

func (s *script) typeAndKind() (uint64, uint64) {
	if n := s.below(len(types) + 1); n < len(types) {
		return uint64(types[n]), uint64(s.below(12))
	}
	return uint64(s.below(256)), uint64(s.below(256))
}

// goPoint defines one, or returns one of those that are defined.
func (s *script) goPoint() int {
	if known := len(s.strings) - len(words); known > 0 && s.below(8) > 0 {
		return len(words) + 1 + s.below(known)
	}
	what, kind := s.typeAndKind()
	activity, texts := uint64(s.below(6)), []string{[]string{"app", "ompt", "kokkos", ""}[s.below(4)], "1", "", "", "", "", words[s.below(len(words))]}
	if what > 0xff { // those of runtimes can be named too
		texts[4], texts[5] = "ompt", []string{"parallel", "implicit_task", "task", "initial_task", "barrier", "taskgroup"}[kind%6]
		what = uint64(stream.RegionBegin)
	}
	for _, what := range []uint64{what, what ^ 1} {
		var point []byte
		for _, n := range []uint64{what, kind, 0, activity, 1, 0, 0} {
			point = binary.AppendUvarint(point, n)
		}
		for _, text := range texts {
			point = append(append(point, byte(len(text))), text...)
		}
		s.strings = append(s.strings, string(point))
	}
	return len(s.strings) - 1
}

func (s *script) record(source record.Source) *record.Record {
	if source == record.Sources {
		source = record.Source(1 + s.below(int(record.Sources)-1))
	}
	r, kind, site := &record.Record{Time: s.now}, record.Kind(source)<<8, s.below(len(words)+1)
	switch n := s.below(256); {
	case n >= 248:
		kind, r.Args = record.Kind(1+n%7), s.numbers(1)
	case source == record.OMPT && n < 200:
		kind, site, r.Args = kind+record.Kind(n%33), 1000+site%(sites+1), s.numbers(4)
	case source == record.OMPT:
		kind, r.Args = kind+record.Kind(33+n%31), s.numbers(11)
	case source == record.Kokkos && n < 40:
		kind, r.Args = kind+11, []uint64{s.number(), uint64(kind) + 7 + uint64(n%4)} // the end of a launch
	case source == record.Kokkos:
		kind, r.Args = kind+record.Kind(n%38), s.numbers(7)
	case source == record.Go:
		kind, site, r.Args = kind+record.Kind(n/244), s.goPoint(), s.numbers(3)
		for range n % 3 {
			key := words[streamWords+keyWords-1-s.below(7)]
			r.Blob = binary.AppendUvarint(append(append(append(r.Blob, byte(len(key))), key...), byte(s.below(8))), s.number())
		}
	case source == record.MPI:
		site = 1000 + site%(sites+1)
		kind, r.Args = s.mpiRecord(n)
	case source == record.Sampler:
		kind, site, r.Args = kind+record.Kind(n%9), 0, s.numbers(2+s.below(9))
		if kind == sampled.Thread {
			r.Blob = []byte(words[s.below(len(words))] + "\x00" + []string{"0", "0-1", "3-1,x", "0-99999999999"}[n/9%4])
		}
	case source != record.XPTI: // an adapter whose records need no help
		kind, r.Args = kind+record.Kind(n%16), s.numbers(1+s.below(7))
	case n < 100:
		what, of := s.typeAndKind()
		site, r.Args = 1+site%(2*streamWords)%(streamWords+3)%streamWords, append([]uint64{s.number(), 0, 0, 0, what | of<<16 | uint64(n%6)<<32, 1}, s.numbers(6)...)
	case n < 200:
		kind, site, r.Args = kind+0x10+record.Kind(n%6), 1+streamWords+site%keyWords, s.numbers(1)
	default:
		kind, r.Args = kind+0x80+record.Kind(n%8), s.numbers(1+s.below(10))
	}
	if r.Header = record.NewHeader(kind, len(r.Args), uint32(site)); r.Blob != nil {
		r.Header |= record.HasBlob
	}
	return r
}

func definition(kind record.Kind, text string, args ...uint64) *record.Record {
	return &record.Record{Header: record.NewHeader(kind, len(args), 0) | record.HasBlob, Args: args, Blob: []byte(text)}
}

// addStacks defines a frame for each word. Some refer to what is not defined.
func addStacks(e *tracefile.Encoder) {
	for i, word := range words {
		id := uint64(i + 1)
		e.Add(definition(sampled.Text, word, id))
		e.Add(definition(sampled.Place, "", id, id, id/2, id%5, id%3, id))
		e.Add(definition(sampled.Frame, "", id, id*7%(id+2), id+id%2, id%3))
	}
}

// file has two processes of four tracks. A tail is a file that holds only the end of a run.
func (s *script) file(source record.Source, tail bool) []byte {
	file, sequence := tracefile.AppendHeader(nil, s.start), uint32(0)
	if tail {
		file, sequence = tracefile.Resumption{From: 1, Events: 1}.Append(file), 1
	}
	var tracks [8]tracefile.Encoder
	for s.data, s.now = s.data[:min(len(s.data), 4096)], 1; len(s.data) > 0; {
		n := s.below(256)
		s.now += []int64{0, 1, 1e3, 2e4, 1e6, 3e7, 1e3, 1e9}[n/32]
		track := max(n%32-24, n%4)
		if source == record.MPI { // as much of each rank, and mostly of one thread
			track = n%2*4 + max(n%32/2-12, 0)
		}
		s.process = track / 4
		tracks[track].Add(s.record(source))
	}
	var blocks []tracefile.Block
	for process := range uint32(2) {
		var e tracefile.Encoder
		rank := 2*s.host + int(process)
		e.Add(definition(record.Process, fmt.Sprint("program\x00host", s.host), 7, uint64(rank+1), uint64(s.ranks)))
		if source >= record.MPI {
			for _, r := range mpiDefinitions(rank, s.ranks) {
				e.Add(r)
			}
		}
		for i, text := range s.strings {
			e.Add(definition(record.String, text, uint64(i+1)))
		}
		for i := range uint64(sites) {
			e.Add(definition(record.Site, []string{"f\x00f.c\x00app", "\x00\x00app", "g\x00\x00libomp.so", "\x00\x00"}[i], 1000+i, i, i))
		}
		if source == record.Sampler || source == record.Sources {
			addStacks(&e)
		}
		blocks = append(blocks, e.Finish(tracefile.Block{Type: tracefile.Definitions, Process: process + 1}))
	}
	for i := range uint32(len(tracks)) {
		if tracks[i].Len() > 0 {
			track := 1 + i%4
			if source == record.Sampler && track == 1 {
				track = sampled.Track
			}
			blocks = append(blocks, tracks[i].Finish(tracefile.Block{Type: tracefile.Records, Process: 1 + i/4, Track: track, Sequence: sequence}))
		}
	}
	for _, b := range append(blocks, tracefile.Block{Type: tracefile.FinalSeal, Sequence: uint32(len(blocks)), Last: s.now}) {
		file = b.Append(file)
	}
	return file
}
