// Package parquet writes a folder of tables, each with a file for each process. Many
// exports, of different ranks, may write into one folder at once.
package parquet

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/export/internal/encode"
	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

var tableNames = []string{"spans", "instants", "edges", "processes"}

// Folder is a subscriber that is not safe for concurrent use.
type Folder struct {
	*spans.Pairer[struct{}]
	dir, scratch string
	all, live    []*process
	byIdentity   map[*stream.Process]*process // of the live ones
	counts       map[string]int               // of processes, by the prefix of their files' names
	err          error
}

type process struct {
	identity    *stream.Process
	of          Of
	first, last time.Duration
	spans       table[spanRow]
	instants    table[instantRow]
	edges       table[edgeRow]
}

// New makes dir if need be. Until Finish, files are in a hidden folder in it.
func New(dir string, selection subscriber.Selection) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(dir, ".partial-")
	f := &Folder{dir: dir, scratch: scratch, byIdentity: make(map[*stream.Process]*process), counts: make(map[string]int)}
	f.Pairer = spans.NewPairer(f, selection)
	return f, err
}

func (f *Folder) scratchFile(table string, p *process) appender {
	return appender(filepath.Join(f.scratch, table+"-"+p.of.Process))
}

// Notify takes in one notification.
func (f *Folder) Notify(n stream.Notification) {
	if identity := n.Track().Process; f.byIdentity[identity] == nil {
		f.closeProcesses(func(p *process) bool { return p.identity.Ended })
		f.addProcess(identity, n.Time())
	}
	f.Pairer.Notify(n)
}

func (f *Folder) addProcess(identity *stream.Process, first time.Duration) {
	p := &process{identity: identity, of: Of{PID: int64(identity.PID)}, first: first, last: first}
	prefix := fmt.Sprintf("process-%s-%d-", url.QueryEscape(identity.Host), identity.PID)
	if identity.Ranked {
		prefix, p.of.Rank = fmt.Sprintf("rank-%d-", identity.Rank), new(int32(identity.Rank))
	}
	p.of.Process = fmt.Sprint(prefix, f.counts[prefix])
	f.counts[prefix]++
	p.spans.path, p.instants.path, p.edges.path = f.scratchFile("spans", p), f.scratchFile("instants", p), f.scratchFile("edges", p)
	f.all, f.live, f.byIdentity[identity] = append(f.all, p), append(f.live, p), p
}

func (f *Folder) process(e *spans.Event) *process {
	p := f.byIdentity[e.Track.Process]
	p.last = max(p.last, e.End)
	return p
}

func (f *Folder) closeProcesses(chosen func(*process) bool) {
	f.live = slices.DeleteFunc(f.live, func(p *process) bool {
		if !chosen(p) {
			return false
		}
		f.err = cmp.Or(f.err, p.spans.close(), p.instants.close(), p.edges.close())
		delete(f.byIdentity, p.identity)
		return true
	})
}

func what(e *spans.Event) What {
	place := e.Payload.Payload()
	return What{
		Track: int64(e.Track.ID), Stream: e.Stream, Type: e.TypeName, Kind: e.KindName, Name: e.Name,
		File: e.File, Line: int64(e.Line), Module: safetext.Valid(place.Module), Offset: int64(place.Address),
		ID: int64(e.ID), Parent: int64(e.Parent), Inferred: e.Inferred, Attrs: string(encode.AppendAttrs(nil, e.Attrs, math.MaxUint64)),
	}
}

// Begin is for the pairer.
func (f *Folder) Begin(*spans.Span[struct{}]) {}

// End is for the pairer.
func (f *Folder) End(s *spans.Span[struct{}]) {
	p := f.process(&s.Event)
	if !s.Shown {
		return
	}
	row := spanRow{
		Of: p.of, What: what(&s.Event), Start: int64(s.Begin), Duration: int64(s.End - s.Begin), Self: int64(s.Self),
		Activity: s.Activity.String(), Truncated: s.Truncated, Resumed: spans.IsSet(s.Attrs, stream.KeyResumed),
		Suspended: spans.IsSet(s.Attrs, stream.KeySuspended), LaunchOnly: spans.IsSet(s.Attrs, stream.KeyLaunchOnly),
	}
	row.Type = strings.TrimSuffix(row.Type, "_begin")
	if bytes := s.Attrs.Get(stream.KeyBytes); bytes.Kind() != metadata.KindNone {
		row.Bytes = new(int64(bytes.Unsigned()))
	}
	p.spans.add(row)
}

// Instant is for the pairer.
func (f *Folder) Instant(e *spans.Event) {
	switch p := f.process(e); {
	case !e.Shown:
	case e.Type == stream.EdgeCreate:
		source, target := e.Attrs.Get(stream.KeySource).Unsigned(), e.Attrs.Get(stream.KeyTarget).Unsigned()
		p.edges.add(edgeRow{p.of, what(e), int64(e.Begin), int64(source), int64(target)})
	default:
		p.instants.add(instantRow{p.of, what(e), int64(e.Begin)})
	}
}

// Finish puts the files in place of those that the folder has for the same ranks, or the same processes.
func (f *Folder) Finish(summary recording.Summary) error {
	defer f.Abandon()
	f.closeProcesses(func(*process) bool { return true })
	for _, p := range f.all {
		row := processRow{
			Of: p.of, Name: safetext.Valid(p.identity.Name), Host: safetext.Valid(p.identity.Host), Origin: summary.Start.UnixNano(),
			First: int64(p.first), Last: int64(p.last), Complete: summary.Complete && summary.Lost == 0 && summary.Discarded == 0,
		}
		if p.identity.Ranks > 0 {
			row.Ranks = new(int32(p.identity.Ranks))
		}
		t := table[processRow]{path: f.scratchFile("processes", p), batch: []processRow{row}}
		f.err = cmp.Or(f.err, t.close())
	}
	for _, table := range tableNames {
		if f.err == nil {
			f.err = f.publish(table, summary.Start)
		}
	}
	return f.err
}

var fileOfRank = regexp.MustCompile(`^(rank-\d+-)\d+\.parquet$`)

func (f *Folder) publish(table string, origin time.Time) error {
	dir := filepath.Join(f.dir, table)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	earlier, err := os.ReadDir(dir)
	for _, entry := range earlier {
		if match := fileOfRank.FindStringSubmatch(entry.Name()); match != nil && f.counts[match[1]] > 0 {
			err = cmp.Or(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	for _, p := range f.all {
		name := p.of.Process
		if !p.identity.Ranked { // only the same process of the same run has this name
			name += fmt.Sprint("-", origin.Add(p.first).UnixNano())
		}
		if err == nil {
			err = os.Rename(string(f.scratchFile(table, p)), filepath.Join(dir, name+".parquet"))
		}
	}
	return err
}

// Abandon removes what has not been put in place.
func (f *Folder) Abandon() { _ = os.RemoveAll(f.scratch) } // it is hidden, should it stay
