package recording

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/stream"
)

// player hands the records of one file to the adapters' decoders.
type player struct {
	shared    *adapter.Replay
	summary   *Summary
	offset    time.Duration // of this file's start, from the earliest file's
	processes map[uint32]*process
	tracks    int // of all of those

	progress              func()              // may be nil
	untold                int                 // records since it was last called
	chosen                func(rank int) bool // may be nil
	anyChosen, anyLeftOut bool                // of the processes, by rank
	ranks                 map[int]int         // the chosen ones, each with the size of its job

	exit    *Exit
	fullAt  uint64 // the size at which recording stopped, or 0
	missed  uint64 // the events after that, if they were counted
	counted bool

	// recent saves two look-ups for most runs. It is indexed by the track's number.
	recent [64]recentTrack
}

type recentTrack struct {
	processNumber, trackNumber uint32
	process                    *process
	track                      *track
}

type process struct {
	adapter.Process
	tracks     map[uint32]*track
	leftOut    bool
	newDecoder [record.Sources]func(*adapter.Track) adapter.Decoder
}

type track struct {
	adapter.Track
	decoders [record.Sources]adapter.Decoder
}

func (p *player) process(number uint32) *process {
	known := p.processes[number]
	if known == nil {
		adapter.Processes.Admit(len(p.processes))
		known = &process{
			Process: adapter.Process{
				Replay: p.shared, Identity: new(stream.Process),
			},
			tracks: make(map[uint32]*track),
		}
		p.processes[number] = known
	}
	return known
}

func (p *player) track(of *process, number uint32) *track {
	known := of.tracks[number]
	if known == nil {
		adapter.TracksOfProcess.Admit(len(of.tracks))
		adapter.Tracks.Admit(p.tracks)
		p.tracks++
		known = &track{Track: adapter.Track{
			Process: &of.Process,
			Track:   stream.Track{Process: of.Identity, ID: uint64(number), Kind: stream.ThreadTrack},
		}}
		of.tracks[number] = known
	}
	return known
}

func (p *player) Define(number uint32, r *record.Record) {
	switch id := uint32(r.Arg(0)); r.Kind() {
	case record.Note:
		p.shared.Note(string(r.Blob))
	case record.Only:
		p.summary.Only = addFilter(p.summary.Only, string(r.Blob))
	case record.Exclude:
		p.summary.Exclude = addFilter(p.summary.Exclude, string(r.Blob))
	case record.Exit:
		p.exit = &Exit{Status: int(int32(id)), Signal: string(r.Blob)}
	case record.Stopped:
		p.fullAt, p.missed, p.counted = r.Arg(0), r.Arg(1), len(r.Args) > 1
	case record.Process:
		p.identify(p.process(number), r)
	case record.String:
		p.process(number).Strings.Define(id, r.Blob)
	case record.Site:
		p.process(number).Sites.Set(id, p.site(r))
	}
}

func addFilter(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	adapter.Filters.Admit(len(names))
	return append(names, name)
}

func (p *player) identify(process *process, r *record.Record) {
	identity := stream.Process{PID: int(uint32(r.Arg(0)))}
	identity.Name, identity.Host, _ = strings.Cut(string(r.Blob), "\x00")
	if rank := r.Arg(1) - 1; rank <= job.MaxRanks {
		identity.Ranked, identity.Rank, identity.Ranks = true, int(rank), int(min(r.Arg(2), job.MaxRanks))
	}
	*process.Identity = identity
	process.leftOut = p.chosen != nil && (!identity.Ranked || !p.chosen(identity.Rank))
	if identity.Ranked && !process.leftOut {
		p.ranks[identity.Rank] = identity.Ranks
	}
	p.anyChosen, p.anyLeftOut = p.anyChosen || !process.leftOut, p.anyLeftOut || process.leftOut
}

// site makes the payload of a code address. Where there is a source line, that
// and not the address is the identity, so the copies of a construct are one.
func (p *player) site(r *record.Record) adapter.Site {
	function, rest, _ := strings.Cut(string(r.Blob), "\x00")
	file, rest, _ := strings.Cut(rest, "\x00")
	module, _, _ := strings.Cut(rest, "\x00")
	place := payload.Payload{Name: function, File: file, Line: int(r.Arg(1))}
	if file == "" {
		if place.Address = r.Arg(2); module != "" {
			place.Module = path.Base(module)
		}
	}
	if place.Name == "" {
		place.Name = place.Location()
	}
	interned, err := p.shared.Payloads.Intern(place)
	if err != nil {
		interned = p.shared.Named(adapter.Unknown)
	}
	return adapter.Site{Payload: interned, Module: module, Named: function != ""}
}

func (p *player) Records(processNumber, trackNumber uint32, run []record.Record) {
	recent := &p.recent[trackNumber%uint32(len(p.recent))]
	if recent.track == nil || recent.processNumber != processNumber || recent.trackNumber != trackNumber {
		process := p.process(processNumber)
		*recent = recentTrack{processNumber, trackNumber, process, p.track(process, trackNumber)}
	}
	if p.untold += len(run); p.untold >= 1<<16 && p.progress != nil {
		p.untold = 0
		p.progress()
	}
	for i, t, wanted := 0, recent.track, !recent.process.leftOut; i < len(run); i++ {
		r := &run[i]
		p.shared.Now = p.offset + time.Duration(r.Time)
		if source := r.Kind().Source(); source < record.Sources && t.decoders[source] != nil && wanted {
			t.decoders[source].Record(r)
		} else {
			p.withoutDecoder(recent, r)
		}
	}
}

// withoutDecoder takes a record of the transport's, the first of its source on a track, or
// any of a process that is left out.
func (p *player) withoutDecoder(on *recentTrack, r *record.Record) {
	process, t := on.process, on.track
	switch source := r.Kind().Source(); {
	case process.leftOut && r.Kind() != record.ProcessEnd && r.Kind() != record.TrackEnd:
	case source == record.Transport:
		p.transport(on, r)
	case source >= record.Sources || adapter.All[source].NewDecoder == nil:
		p.summary.Complete = false
		p.shared.Note("the trace has events of a runtime that this weft does not know; use a newer weft")
	default:
		if process.newDecoder[source] == nil {
			process.newDecoder[source] = adapter.All[source].NewDecoder(&process.Process)
		}
		t.decoders[source] = process.newDecoder[source](&t.Track)
		t.decoders[source].Record(r)
	}
}

func (p *player) transport(on *recentTrack, r *record.Record) {
	processNumber, process, t := on.processNumber, on.process, on.track
	switch r.Kind() {
	case record.TrackStart:
		t.ThreadID = r.Arg(0)
	case record.TrackEnd:
		p.endTrack(process, on.trackNumber)
		*on = recentTrack{}
	case record.ProcessEnd:
		p.summary.Unfinished = p.summary.Unfinished || r.Arg(0) != 0
		clear(p.recent[:])
		p.endProcess(processNumber)
	case record.Resume:
		process.Resumed, t.LacksStart = true, true
		t.diagnose(Resume)
	case record.Stall:
		p.summary.Stalled += time.Duration(r.Arg(0))
		t.diagnose(Stall, KeyDuration.Int(int64(r.Arg(0))))
	case record.Lost:
		p.summary.Lost += r.Arg(0)
		t.each(adapter.Decoder.Gap)
		t.diagnose(Lost, KeyCount.Int(int64(r.Arg(0))))
	case record.Overwritten:
		p.summary.Complete = false
		p.shared.Note(fmt.Sprintf("%s (pid %d) overwrote a buffer of weft's, so some of its events are missing",
			process.Identity.Name, process.Identity.PID))
		fallthrough
	case record.Gap:
		t.each(adapter.Decoder.Gap)
		t.diagnose(Damage)
	}
}

func (t *track) each(call func(adapter.Decoder)) {
	for _, decoder := range t.decoders {
		if decoder != nil {
			call(decoder)
		}
	}
}

func (t *track) diagnose(kind stream.Kind, attrs ...metadata.Attr) {
	point := t.Stream(Stream, "1").Point(stream.Origin{
		Type: stream.Diagnostics, Kind: kind, Activity: stream.Overhead, Payload: t.Named(kind.String()),
	})
	t.Notify(point, 0, 0, adapter.Signalled, attrs...)
}

func (p *player) endTrack(of *process, number uint32) {
	of.tracks[number].each(adapter.Decoder.End)
	delete(of.tracks, number)
	p.tracks--
}

func (p *player) endProcess(number uint32) {
	process := p.processes[number]
	for _, end := range process.AtEnd {
		end()
	}
	for _, track := range slices.Sorted(maps.Keys(process.tracks)) {
		p.endTrack(process, track)
	}
	process.Identity.Ended = true
	delete(p.processes, number)
}

// finish closes what a cut left open.
func (p *player) finish(end int64) {
	if p.progress != nil {
		p.progress()
	}
	p.shared.Now = p.offset + time.Duration(end)
	for _, number := range slices.Sorted(maps.Keys(p.processes)) {
		p.endProcess(number)
	}
}
