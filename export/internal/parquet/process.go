package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"time"

	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
)

// process has a file in each table that it [process.isIn].
type process struct {
	identity    *stream.Process
	prefix      string // of its name, which ends in a count of those with the same
	named       int    // when it got that, among those of its folder
	of          Of
	first, last time.Duration

	scratch   *scratch
	tag       string // tells its files from the others there
	spans     table[spanRow]
	instants  table[instantRow]
	edges     table[edgeRow]
	rank      *rank     // nil unless it passes messages
	sampling  *sampling // nil unless it was seen from outside
	hasEvents bool      // it has raised some itself
}

func newProcess(identity *stream.Process, first time.Duration, scratch *scratch, tag string) *process {
	p := &process{
		identity: identity, of: Of{PID: int64(identity.PID)},
		first: first, last: first, scratch: scratch, tag: tag,
	}
	p.prefix = onlySampled + prefixOf(identity)
	if identity.Ranked {
		p.of.Rank = new(int32(identity.Rank))
	}
	p.spans.file = p.file(spansTable)
	p.instants.file = p.file(instantsTable)
	p.edges.file = p.file(edgesTable)
	return p
}

// onlySampled starts the name of a process until that has raised an event.
const onlySampled = "sampled-"

func prefixOf(identity *stream.Process) string {
	if identity.Ranked {
		return fmt.Sprintf("rank-%d-", identity.Rank)
	}
	return fmt.Sprintf("process-%s-%d-", url.QueryEscape(identity.Host), identity.PID)
}

func (p *process) file(table string) scratchFile { return scratchFile{p.scratch, table + "-" + p.tag} }

// fileName is that of its files once they are in place.
func (p *process) fileName(origin time.Time) string {
	if p.identity.Ranked {
		return p.of.Process + ".parquet"
	}
	// Only the same process of the same run has this name.
	return fmt.Sprint(p.of.Process, "-", origin.Add(p.first).UnixNano(), ".parquet")
}

func (p *process) isIn(table string) bool {
	switch {
	case isOfSamples(table):
		return p.sampling != nil
	case isOfMessages(table):
		return p.rank != nil
	default:
		return p.hasEvents
	}
}

// publish puts its file of a table at path. If it has none, an earlier export's goes.
func (p *process) publish(table, path string) error {
	switch {
	case p.isIn(table) && isOfSamples(table):
		return os.Rename(p.sampling.file(table).path(), path)
	case p.isIn(table):
		return os.Rename(p.file(table).path(), path)
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (p *process) close() (err error) {
	if p.sampling != nil {
		err = p.sampling.close(p)
	}
	if !p.hasEvents {
		return err
	}
	err = cmp.Or(err, p.spans.close(), p.instants.close(), p.edges.close())
	if p.rank != nil {
		return cmp.Or(err, p.rank.close())
	}
	return err
}

// rename writes the files of a closed process again, with another name or job in their rows.
func (p *process) rename(name string) (err error) {
	p.of.Process = name
	p.tag += "-renamed"
	if p.sampling != nil {
		err = p.sampling.rewrite(p)
	}
	if !p.hasEvents {
		return err
	}
	err = cmp.Or(err,
		p.spans.rewrite(p.file(spansTable), func(row *spanRow) { row.Of = p.of }),
		p.instants.rewrite(p.file(instantsTable), func(row *instantRow) { row.Of = p.of }),
		p.edges.rewrite(p.file(edgesTable), func(row *edgeRow) { row.Of = p.of }),
	)
	if p.rank != nil {
		return cmp.Or(err, p.rank.rewrite(p))
	}
	return err
}

// describe writes its file in the table of processes.
func (p *process) describe(summary recording.Summary) error {
	if !p.hasEvents {
		return nil
	}
	row := processRow{
		Of: p.of, Name: safetext.Valid(p.identity.Name), Host: safetext.Valid(p.identity.Host), Origin: summary.Start.UnixNano(),
		First: int64(p.first), Last: int64(p.last), Complete: summary.Complete && summary.Lost == 0 && summary.Discarded == 0,
	}
	if p.identity.Ranks > 0 {
		row.Ranks = new(int32(p.identity.Ranks))
	}
	t := table[processRow]{file: p.file(processesTable)}
	t.add(row)
	return t.close()
}
