package parquet

import (
	"cmp"
	"os"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"
)

// table is one file of rows. It keeps its first error.
type table[Row any] struct {
	path   appender
	writer *parquet.GenericWriter[Row]
	batch  []Row
	err    error
}

const (
	batchRows = 256
	groupRows = 1 << 16 // that are in memory at a time
)

var codec = &zstd.Codec{Level: zstd.SpeedFastest}

// appender holds no descriptor between writes, since hundreds of processes may be live at once.
type appender string

func (path appender) Write(data []byte) (int, error) {
	file, err := os.OpenFile(string(path), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return 0, err
	}
	n, err := file.Write(data)
	return n, cmp.Or(err, file.Close())
}

func (t *table[Row]) add(row Row) {
	if t.batch = append(t.batch, row); len(t.batch) == batchRows {
		t.flush()
	}
}

func (t *table[Row]) flush() {
	if t.writer == nil {
		t.writer = parquet.NewGenericWriter[Row](t.path, parquet.Compression(codec), parquet.MaxRowsPerRowGroup(groupRows), parquet.PageBufferSize(64<<10))
	}
	if t.err == nil {
		_, t.err = t.writer.Write(t.batch)
	}
	t.batch = t.batch[:0]
}

// close writes the file even if it has no rows, so that a query of the table finds its columns.
func (t *table[Row]) close() error {
	t.flush()
	err := cmp.Or(t.err, t.writer.Close())
	*t = table[Row]{}
	return err
}
