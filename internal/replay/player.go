package replay

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/format/sampled"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/xpti"
)

// recordsPerProgress is how many are played between two reports of progress.
const recordsPerProgress = 1 << 16

// mostOffset keeps times from overflowing, whatever start a file claims. It is 146 years.
const mostOffset = 1 << 62

// player hands the records of one file to the adapters' decoders. Limits count within it.
type player struct {
	shared     *adapter.Replay
	options    Options
	tally      *tally
	offset     time.Duration // of this file's start, from the earliest file's
	clock      *fileClock    // nil unless the file's times are corrected
	until      int64         // the last time that is needed, as the file counts
	processes  map[uint32]*process
	probed     int // how many of those have a probe
	tracks     int // of their probes
	anySampled bool
	stopped    stop
	ended      []*stream.Process // which have yet to learn when the file ends

	// onlyMessages leaves out the sources that have none.
	onlyMessages bool

	progress func() // may be nil
	untold   int    // records since it was last called

	// recent saves two look-ups for most runs. It is indexed by the track's number.
	recent [64]recentTrack
}

// newPlayer is for a file in a replay whose times count from origin.
func newPlayer(into *xpti.Framework, options Options, origin time.Time, of *source) *player {
	p := &player{options: options, tally: newTally(origin), clock: of.clock, processes: make(map[uint32]*process)}
	if !of.start.IsZero() {
		p.offset = min(of.start.Sub(origin), mostOffset)
	}
	p.until = math.MaxInt64
	if options.To > 0 {
		p.until = int64(p.clock.lastBefore(options.To - p.offset))
	}
	p.shared = &adapter.Replay{Streams: into.Streams(), Payloads: into.Payloads(), Note: p.tally.note, Began: p.offset}
	if p.clock != nil {
		p.shared.ShiftAt = func(at time.Duration) time.Duration { return max(p.clock.shift(at-p.offset), -at) }
	}
	return p
}

// setTime takes one of the file's.
func (p *player) setTime(now int64) {
	p.shared.SetNow(p.offset + time.Duration(now))
}

// play replays a file, which notes call by name.
func (p *player) play(name string, read reading) (err error) {
	defer adapter.CatchLimit(&err)
	defer func() { p.tally.Notifications = p.shared.Notifications }()
	result := read(p)
	p.finish(result.end)
	p.tallyEnding(name, result)
	return result.err
}

type recentTrack struct {
	processNumber, trackNumber uint32
	process                    *process
	track                      *track
}

type process struct {
	adapter.Process
	tracks      map[uint32]*track
	probeTracks int
	newDecoder  [record.Sources]func(*adapter.Track) adapter.Decoder

	hasProbe, isSampled bool // it has had a track of that sort

	leftOut        bool // its rank is not chosen
	retired        bool // its probe's records are no longer played
	beganInTime    bool // its probe has a record that is not after the player's until
	pastEnd        int  // its probe's records after that
	samplesPastEnd int  // and the sampler's
}

// startDecoding may be called again.
func (p *process) startDecoding(source record.Source) {
	if p.newDecoder[source] == nil {
		p.newDecoder[source] = adapter.DecoderOf(source)(&p.Process)
	}
}

type track struct {
	adapter.Track
	decoders [record.Sources]adapter.Decoder
	// latest is one of those, which most records go to. It is nil while latestSource is noSource.
	latest       adapter.Decoder
	latestSource int
}

const noSource = -1

func (p *player) process(number uint32) *process {
	known := p.processes[number]
	if known == nil {
		adapter.SampledProcesses.Admit(len(p.processes))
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
		p.meetTrack(of, number)
		if isOfProbe(number) {
			adapter.TracksOfProcess.Admit(of.probeTracks)
			adapter.Tracks.Admit(p.tracks)
			of.probeTracks++
			p.tracks++
		}
		known = &track{latestSource: noSource, Track: adapter.Track{
			Process: &of.Process,
			Track:   stream.Track{Process: of.Identity, ID: uint64(number), Kind: stream.ThreadTrack},
		}}
		of.tracks[number] = known
	}
	return known
}

func (p *player) Records(processNumber, trackNumber uint32, run []record.Record) {
	on := &p.recent[trackNumber%uint32(len(p.recent))]
	if on.track == nil || on.processNumber != processNumber || on.trackNumber != trackNumber {
		process := p.process(processNumber)
		*on = recentTrack{processNumber, trackNumber, process, p.track(process, trackNumber)}
	}
	p.untold += len(run)
	if p.untold >= recordsPerProgress && p.progress != nil {
		p.untold = 0
		p.progress()
	}
	if trackNumber == sampled.Track {
		p.playSamples(on, run)
		return
	}
	if run[len(run)-1].Time > p.until || p.clock != nil {
		p.playOneByOne(on, run)
		return
	}
	on.process.beganInTime = true
	p.playRun(on, run)
}

func (p *player) playRun(on *recentTrack, run []record.Record) {
	if on.process.skips(on.trackNumber) {
		p.passOver(on, &run[len(run)-1])
		return
	}
	t := on.track
	for i := range run {
		r := &run[i]
		p.shared.Now = p.offset + time.Duration(r.Time)
		if int(r.Kind().Source()) == t.latestSource {
			t.latest.Record(r)
		} else {
			p.changeSource(on, r)
		}
	}
}

// changeSource takes a record whose source is not that of the track's last.
func (p *player) changeSource(on *recentTrack, r *record.Record) {
	t, source := on.track, r.Kind().Source()
	if source >= record.Sources || t.decoders[source] == nil {
		p.withoutDecoder(on, r)
		return
	}
	t.latest, t.latestSource = t.decoders[source], int(source)
	t.latest.Record(r)
}

// passOver takes the last record of a run of a process that is left out.
func (p *player) passOver(on *recentTrack, r *record.Record) {
	p.setTime(r.Time)
	if r.Kind() == record.ProcessEnd {
		p.transport(on, r)
	}
}

// withoutDecoder takes a record of the transport's, or the first of its source on a track.
func (p *player) withoutDecoder(on *recentTrack, r *record.Record) {
	process, t := on.process, on.track
	switch source := r.Kind().Source(); {
	case source == record.Transport:
		p.transport(on, r)
	case source >= record.Sources || adapter.DecoderOf(source) == nil:
		p.tally.noteDamage("the trace has events of a runtime that this weft does not know; use a newer weft")
	case p.onlyMessages && !adapter.HasMessages(source):
		t.decoders[source] = ignored{}
	default:
		process.startDecoding(source)
		t.decoders[source] = process.newDecoder[source](&t.Track)
		t.decoders[source].Record(r)
	}
}

// ignored is the decoder of a source that is left out.
type ignored struct{}

func (ignored) Record(*record.Record) {}
func (ignored) Gap()                  {}
func (ignored) End()                  {}

func (p *player) transport(on *recentTrack, r *record.Record) {
	process, t := on.process, on.track
	switch r.Kind() {
	case record.TrackStart:
		t.ThreadID = r.Arg(0)
	case record.TrackEnd:
		p.endTrack(process, on.trackNumber)
		*on = recentTrack{}
	case record.ProcessEnd:
		stillRan := r.Arg(0) != 0
		p.tally.Unfinished = p.tally.Unfinished || stillRan && process.mayRaiseEvents()
		p.endProcess(on.processNumber)
		clear(p.recent[:])
	case record.Resume:
		process.Resumed, t.LacksStart = true, true
		t.diagnose(Resume)
	case record.Stall:
		length := p.clock.lengthOf(time.Duration(r.Arg(0)), time.Duration(r.Time))
		p.tally.Stalled += length
		t.diagnose(Stall, KeyDuration.Int(int64(length)))
	case record.Lost:
		p.tally.Lost += r.Arg(0)
		t.each(adapter.Decoder.Gap)
		t.diagnose(Lost, KeyCount.Int(int64(r.Arg(0))))
	case record.Overwritten:
		p.tally.noteDamage(fmt.Sprintf("%s (pid %d) overwrote a buffer of weft's, so some of its events are missing",
			process.Identity.Name, process.Identity.PID))
		fallthrough
	case record.Gap:
		if r.Kind() == record.Gap && r.Arg(0) != 0 {
			t.each(cutOff)
		}
		t.each(adapter.Decoder.Gap)
		t.diagnose(Damage)
	}
}

func cutOff(decoder adapter.Decoder) {
	if d, ok := decoder.(adapter.CutDecoder); ok {
		d.Cut()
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
	if isOfProbe(number) {
		of.probeTracks--
		p.tracks--
	}
}

func (p *player) endProcess(number uint32) {
	process := p.processes[number]
	p.endDecoders(process)
	process.Identity.Ended = true
	p.ended = append(p.ended, process.Identity)
	if p.isOnlySampled(number) {
		process.addRank(p.tally.sampledRanks)
	} else {
		process.addRank(p.tally.ranks)
	}
	if process.hasProbe {
		p.probed--
	}
	delete(p.processes, number)
}

// endDecoders may be called again.
func (p *player) endDecoders(process *process) {
	for _, end := range process.AtEnd {
		end()
	}
	process.AtEnd = nil
	for _, track := range slices.Sorted(maps.Keys(process.tracks)) {
		p.endTrack(process, track)
	}
}

// finish closes what a cut left open.
func (p *player) finish(end int64) {
	if p.progress != nil {
		p.progress()
	}
	p.setTime(end)
	for _, number := range slices.Sorted(maps.Keys(p.processes)) {
		p.endProcess(number)
	}
	for _, identity := range p.ended {
		identity.RecordedUntil = p.shared.Now + p.shared.Shift
	}
}
