package parquet

// What the system saw from outside has tables of its own, and leaves the others as they are without it. A process
// that has nothing else is not in those others. That is known only at its end, so its rows get their name late.

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/weft/weft/export/internal/encode"
	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/export/internal/stacks"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/internal/trace/samples"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
)

const samplesTable, framesTable, schedulingTable, threadsTable = "samples", "frames", "scheduling", "threads"

func isOfSamples(table string) bool {
	return table == samplesTable || table == framesTable || table == schedulingTable || table == threadsTable
}

type sampleRow struct {
	Of
	TID      int64   `parquet:"tid"`
	Track    *int64  `parquet:"track,optional"`
	Time     int64   `parquet:"time_ns"`
	Kind     string  `parquet:"kind,dict"`
	CPU      int64   `parquet:"cpu_ns"`
	Faults   int64   `parquet:"page_faults"`
	Frame    int64   `parquet:"frame"`
	Partial  bool    `parquet:"partial"`
	SpanID   *int64  `parquet:"span_id,optional"`
	SpanKind *string `parquet:"span_kind,optional,dict"`
	SpanName *string `parquet:"span_name,optional,dict"`
}

type frameRow struct {
	Of
	Frame   int64  `parquet:"frame"`
	Caller  *int64 `parquet:"caller,optional"`
	Depth   int32  `parquet:"depth"`
	Name    string `parquet:"name,dict"`
	File    string `parquet:"file,dict"`
	Line    int64  `parquet:"line"`
	Module  string `parquet:"module,dict"`
	Offset  int64  `parquet:"module_offset"`
	Inlined bool   `parquet:"inlined"`
}

type schedulingRow struct {
	Of
	TID       int64  `parquet:"tid"`
	Track     *int64 `parquet:"track,optional"`
	Kind      string `parquet:"kind,dict"`
	Start     int64  `parquet:"start_ns"`
	Duration  int64  `parquet:"duration_ns"`
	Truncated bool   `parquet:"truncated"`
	Preempted *bool  `parquet:"preempted,optional"`
	Running   *int64 `parquet:"running_ns,optional"`
	Queued    *int64 `parquet:"queued_ns,optional"`
	Attrs     string `parquet:"attrs"`
}

type threadRow struct {
	Of
	TID     int64  `parquet:"tid"`
	Track   *int64 `parquet:"thread_track,optional"`
	Name    string `parquet:"thread_name,dict"`
	CPUs    string `parquet:"cpus,dict"`
	Program string `parquet:"program,dict"`
	Host    string `parquet:"thread_host,dict"`
	First   int64  `parquet:"thread_first_ns"`
	Last    int64  `parquet:"thread_last_ns"`
	Missed  int64  `parquet:"missed_samples"`
}

type thread = spans.Thread[threadTotals]

type threadTotals struct {
	first, last time.Duration
	missed      uint64
	isShown     bool // anything of it is
}

// sampling is the share of a process in these tables.
type sampling struct {
	samples    table[sampleRow]
	frames     table[frameRow]
	scheduling table[schedulingRow]
	threads    table[threadRow]

	stacks stacks.Table
	known  spans.Threads[threadTotals]
	alive  map[uint64]*thread
	// anyShown says that the process has files in these tables.
	anyShown bool
	// firstWrittenAs is the name of the process in the first rows that were written.
	firstWrittenAs string
}

func newSampling(p *process) *sampling {
	s := &sampling{alive: make(map[uint64]*thread)}
	of := func() Of {
		s.firstWrittenAs = cmp.Or(s.firstWrittenAs, p.of.Process)
		return p.of
	}
	s.samples = table[sampleRow]{file: p.file(samplesTable), complete: func(row *sampleRow) { row.Of = of() }}
	s.frames = table[frameRow]{file: p.file(framesTable), complete: func(row *frameRow) { row.Of = of() }}
	s.scheduling = table[schedulingRow]{file: p.file(schedulingTable), complete: func(row *schedulingRow) { row.Of = of() }}
	s.threads = table[threadRow]{file: p.file(threadsTable), complete: func(row *threadRow) { row.Of = of() }}
	s.stacks.OnNew = func(f *stacks.Frame) { s.frames.add(newFrameRow(f)) }
	return s
}

func newFrameRow(f *stacks.Frame) frameRow {
	row := frameRow{
		Frame: int64(f.ID), Depth: int32(f.Depth), Inlined: f.Inlined,
		Name: f.Name, File: f.File, Line: int64(f.Line), Module: f.Module, Offset: int64(f.Offset),
	}
	if f.Caller != nil {
		row.Caller = new(int64(f.Caller.ID))
	}
	return row
}

// Observe is for the reader.
func (f *Folder) Observe(o *spans.Observation[struct{}]) {
	p := f.byIdentity[o.Track.Process]
	if p.sampling == nil {
		p.sampling = newSampling(p)
	}
	s := p.sampling
	t, isNew := s.known.Of(&o.Event)
	if isNew {
		t.Data.first = o.Begin
		s.alive[t.ID] = t
	}
	t.Data.last = o.End
	t.Data.isShown = t.Data.isShown || o.Shown
	s.anyShown = s.anyShown || o.Shown
	switch role := o.Class.Role; {
	case role == traits.ThreadExit:
		s.endThread(p, t)
	case !o.Shown || role == traits.ThreadInfo && !t.IsChanged:
	case role == traits.MissedSamples:
		t.Data.missed += o.Attrs.Get(samples.KeyCount).Unsigned()
	case o.Stack != nil:
		s.samples.add(newSampleRow(t, s.stacks.Stream(o.Stack), o))
	default:
		f.attrs = encode.AppendAttrs(f.attrs[:0], o.Attrs, math.MaxUint64)
		s.scheduling.add(newSchedulingRow(t, &o.Event, string(f.attrs)))
	}
}

func trackOf(t *thread) *int64 {
	if !t.HasOwn {
		return nil
	}
	return new(int64(t.Own.ID))
}

func newSampleRow(t *thread, stack *stacks.Frame, o *spans.Observation[struct{}]) sampleRow {
	row := sampleRow{
		TID: int64(t.ID), Track: trackOf(t), Time: int64(o.Begin), Kind: o.KindName, Frame: int64(stack.ID),
		CPU: int64(samples.Duration(o.Attrs, samples.KeyPeriod)), Faults: int64(o.Attrs.Get(samples.KeyCount).Unsigned()),
		Partial: samples.IsSet(o.Attrs, samples.KeyPartial),
	}
	if s := o.Inside; s != nil {
		row.SpanID = new(int64(s.ID))
		row.SpanKind, row.SpanName = &s.KindName, &s.Name
	}
	return row
}

func newSchedulingRow(t *thread, e *spans.Event, attrs string) schedulingRow {
	row := schedulingRow{
		TID: int64(t.ID), Track: trackOf(t), Kind: e.KindName, Attrs: attrs,
		Start: int64(e.Begin), Duration: int64(e.End - e.Begin), Truncated: e.Truncated,
	}
	nanoseconds := func(key metadata.Key) *int64 { return new(int64(samples.Duration(e.Attrs, key))) }
	switch e.Class.Role {
	case traits.OffCPU:
		row.Preempted = new(samples.IsSet(e.Attrs, samples.KeyPreempted))
	case traits.ThreadUsage:
		row.Running, row.Queued = nanoseconds(samples.KeyRunning), nanoseconds(samples.KeyQueued)
	}
	return row
}

func (s *sampling) endThread(p *process, t *thread) {
	delete(s.alive, t.ID)
	if !t.Data.isShown {
		return
	}
	s.threads.add(threadRow{
		TID: int64(t.ID), Track: trackOf(t), Name: t.Name, CPUs: t.CPUs,
		Program: safetext.Valid(p.identity.Name), Host: safetext.Valid(p.identity.Host),
		First: int64(t.Data.first), Last: int64(t.Data.last), Missed: int64(t.Data.missed),
	})
}

// close takes the share away from its process if it has no rows.
func (s *sampling) close(p *process) error {
	for _, id := range slices.Sorted(maps.Keys(s.alive)) {
		s.endThread(p, s.alive[id])
	}
	s.stacks, s.known = stacks.Table{}, spans.Threads[threadTotals]{}
	if !s.anyShown {
		p.sampling = nil
		return nil
	}
	err := cmp.Or(s.samples.close(), s.frames.close(), s.scheduling.close(), s.threads.close())
	if err != nil || s.firstWrittenAs == p.of.Process {
		return err
	}
	return s.rewrite(p)
}

// rewrite gives the rows of closed tables the present name of their process.
func (s *sampling) rewrite(p *process) error {
	again := func(file scratchFile) scratchFile { return scratchFile{file.in, file.name + "-renamed"} }
	return cmp.Or(
		s.samples.rewrite(again(s.samples.file), func(row *sampleRow) { row.Of = p.of }),
		s.frames.rewrite(again(s.frames.file), func(row *frameRow) { row.Of = p.of }),
		s.scheduling.rewrite(again(s.scheduling.file), func(row *schedulingRow) { row.Of = p.of }),
		s.threads.rewrite(again(s.threads.file), func(row *threadRow) { row.Of = p.of }),
	)
}

func (s *sampling) file(table string) scratchFile {
	return map[string]scratchFile{
		samplesTable: s.samples.file, framesTable: s.frames.file, schedulingTable: s.scheduling.file, threadsTable: s.threads.file,
	}[table]
}
