package parquet

import (
	"cmp"
	"errors"
	"io"
	"os"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"
)

// table is one file of rows. It keeps its first error.
type table[Row any] struct {
	file   scratchFile
	writer *parquet.GenericWriter[Row]
	batch  []Row
	err    error
	// complete, if set, fills in what a row lacks until it is written.
	complete func(*Row)
}

const (
	batchRows = 256
	groupRows = 1 << 16 // that are in memory at a time
)

var codec = &zstd.Codec{Level: zstd.SpeedFastest}

func (t *table[Row]) add(row Row) {
	t.batch = append(t.batch, row)
	if len(t.batch) == batchRows {
		t.flush()
	}
}

func (t *table[Row]) flush() {
	if t.writer == nil {
		t.writer = parquet.NewGenericWriter[Row](t.file, parquet.Compression(codec), parquet.MaxRowsPerRowGroup(groupRows), parquet.PageBufferSize(64<<10))
	}
	if t.complete != nil {
		for i := range t.batch {
			t.complete(&t.batch[i])
		}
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
	*t = table[Row]{file: t.file}
	return err
}

// rewrite moves the rows of a closed table to another file, and changes each.
func (t *table[Row]) rewrite(to scratchFile, change func(*Row)) error {
	from, err := os.Open(t.file.path())
	if err != nil {
		return err
	}
	defer os.Remove(from.Name())
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	content, err := parquet.OpenFile(from, info.Size())
	if err != nil {
		return err
	}
	reader := parquet.NewGenericReader[Row](content)
	defer reader.Close()

	t.file = to
	for {
		rows := make([]Row, batchRows) // a reader would use again what earlier rows point to
		n, err := reader.Read(rows)
		for i := range n {
			change(&rows[i])
			t.add(rows[i])
		}
		if errors.Is(err, io.EOF) {
			return t.close()
		}
		if err != nil {
			return err
		}
	}
}
