package parquet

// The rows of the tables, which docs/exports.md describes. Spark has no unsigned
// integers, so IDs keep their bits as signed ones. Columns are only ever added.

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
