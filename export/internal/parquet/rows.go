package parquet

import (
	"math"
	"strings"

	"github.com/weft/weft/export/internal/encode"
	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// The rows of the tables, which docs/exports.md describes. Spark has no unsigned
// integers, so IDs keep their bits as signed ones. Columns are only ever added, and
// none with a name that a joined table has: that would make users' queries ambiguous.

// Of says which process a row is of.
type Of struct {
	Rank    *int32 `parquet:"rank,optional"`
	PID     int64  `parquet:"pid"`
	Process string `parquet:"process,dict"`
}

// What says what happened, and where.
type What struct {
	Track    int64  `parquet:"track"`
	Stream   string `parquet:"stream,dict"`
	Type     string `parquet:"type,dict"`
	Kind     string `parquet:"kind,dict"`
	Name     string `parquet:"name,dict"`
	File     string `parquet:"file,dict"`
	Line     int64  `parquet:"line"`
	Module   string `parquet:"module,dict"`
	Offset   int64  `parquet:"module_offset"`
	ID       int64  `parquet:"id"`
	Parent   int64  `parquet:"parent"`
	Inferred bool   `parquet:"inferred"`
	Attrs    string `parquet:"attrs"`
}

type spanRow struct {
	Of
	What
	Start      int64  `parquet:"start_ns"`
	Duration   int64  `parquet:"duration_ns"`
	Self       int64  `parquet:"self_ns"`
	Activity   string `parquet:"activity,dict"`
	Bytes      *int64 `parquet:"bytes,optional"`
	Suspended  bool   `parquet:"suspended"`
	Resumed    bool   `parquet:"resumed"`
	Truncated  bool   `parquet:"truncated"`
	LaunchOnly bool   `parquet:"launch_only"`
}

type instantRow struct {
	Of
	What
	Time int64 `parquet:"time_ns"`
}

type edgeRow struct {
	Of
	What
	Time   int64 `parquet:"time_ns"`
	Source int64 `parquet:"source"`
	Target int64 `parquet:"target"`
}

type processRow struct {
	Of
	Name     string `parquet:"name"`
	Host     string `parquet:"host"`
	Ranks    *int32 `parquet:"ranks,optional"`
	Origin   int64  `parquet:"origin_unix_ns"`
	First    int64  `parquet:"first_ns"`
	Last     int64  `parquet:"last_ns"`
	Complete bool   `parquet:"complete"`
}

func (f *Folder) what(e *spans.Event) What {
	f.attrs = encode.AppendAttrs(f.attrs[:0], e.Attrs, math.MaxUint64)
	return What{
		Track: int64(e.Track.ID), Stream: e.Stream, Type: e.TypeName, Kind: e.KindName, Name: e.Name,
		File: e.File, Line: int64(e.Line), Module: e.Module, Offset: int64(e.Offset),
		ID: int64(e.ID), Parent: int64(e.Parent), Inferred: e.Inferred, Attrs: string(f.attrs),
	}
}

func newSpanRow(p *process, what What, e *spans.Event) spanRow {
	row := spanRow{
		Of: p.of, What: what, Start: int64(e.Begin), Duration: int64(e.End - e.Begin), Self: int64(e.Self),
		Activity: e.Activity.String(), Truncated: e.Truncated, Resumed: spans.IsSet(e.Attrs, stream.KeyResumed),
		Suspended: spans.IsSet(e.Attrs, stream.KeySuspended), LaunchOnly: spans.IsSet(e.Attrs, stream.KeyLaunchOnly),
	}
	row.Type = strings.TrimSuffix(row.Type, "_begin")
	if bytes := e.Attrs.Get(stream.KeyBytes); bytes.Kind() != metadata.KindNone {
		row.Bytes = new(int64(bytes.Unsigned()))
	}
	return row
}
