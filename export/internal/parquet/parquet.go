// Package parquet writes a folder of tables, each with a file for each process. Many
// exports, of different ranks, may write into one folder at once.
package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/export/internal/traffic"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
	"github.com/weft/weft/subscriber"
)

const spansTable, instantsTable, edgesTable, processesTable = "spans", "instants", "edges", "processes"

const messagesTable, collectivesTable = "messages", "collectives"

var allTables = []string{
	spansTable, instantsTable, edgesTable, messagesTable, collectivesTable, samplesTable, framesTable, schedulingTable, threadsTable, processesTable,
}

func isOfMessages(table string) bool { return table == messagesTable || table == collectivesTable }

// Folder is a subscriber that is not safe for concurrent use.
type Folder struct {
	*spans.Reader[struct{}]
	selection subscriber.Selection
	dir       string
	scratch   *scratch
	part      int // its number, or 0 for the whole

	all, live  []*process
	byIdentity map[*stream.Process]*process // of the live ones
	counts     map[string]int               // of processes, by the prefix of their names
	named      int                          // how many have been given names
	attrs      []byte                       // room to encode them in
	jobs       traffic.Jobs
	err        error
}

// New makes dir if need be. Until Finish, files are in a hidden folder in it.
func New(dir string, selection subscriber.Selection) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	hidden, err := os.MkdirTemp(dir, ".partial-")
	if err != nil {
		return nil, err
	}
	f := newFolder(&scratch{dir: hidden}, selection, 0)
	f.dir = dir
	return f, nil
}

func newFolder(scratch *scratch, selection subscriber.Selection, part int) *Folder {
	f := &Folder{
		selection: selection, scratch: scratch, part: part,
		byIdentity: make(map[*stream.Process]*process), counts: make(map[string]int),
	}
	f.Reader = spans.NewReader(f, selection)
	return f
}

// Notify takes in one notification.
func (f *Folder) Notify(n stream.Notification) {
	track := n.Track()
	p := f.byIdentity[track.Process]
	if p == nil {
		f.closeProcesses(func(p *process) bool { return p.identity.Ended })
		p = f.addProcess(track.Process, n.Time())
	}
	if !p.hasEvents && track.Kind != stream.SystemTrack {
		f.hearFirst(p, n.Time())
	}
	f.Reader.Notify(n)
}

func (f *Folder) addProcess(identity *stream.Process, first time.Duration) *process {
	p := newProcess(identity, first, f.scratch, fmt.Sprint(f.part, "-", len(f.all)))
	p.of.Process = p.prefix // until it raises an event, or ends
	f.all = append(f.all, p)
	f.live = append(f.live, p)
	f.byIdentity[identity] = p
	return p
}

// hearFirst gives a process the name and the times that it would have without samples.
func (f *Folder) hearFirst(p *process, now time.Duration) {
	p.hasEvents = true
	p.first, p.last = now, now
	p.prefix = prefixOf(p.identity)
	p.of.Process = f.nextName(p)
}

func (f *Folder) nextName(p *process) string {
	name := fmt.Sprint(p.prefix, f.counts[p.prefix])
	f.counts[p.prefix]++
	f.named++
	p.named = f.named
	return name
}

func (f *Folder) closeProcesses(chosen func(*process) bool) {
	f.live = slices.DeleteFunc(f.live, func(p *process) bool {
		if !chosen(p) {
			return false
		}
		if !p.hasEvents {
			p.of.Process = f.nextName(p)
		}
		f.err = cmp.Or(f.err, p.close())
		delete(f.byIdentity, p.identity)
		return true
	})
}

func (f *Folder) closeAll() { f.closeProcesses(func(*process) bool { return true }) }

// processOf returns the process of an event, which has lasted at least until that.
func (f *Folder) processOf(e *spans.Event) *process {
	p := f.byIdentity[e.Track.Process]
	p.last = max(p.last, e.End)
	return p
}

// Begin is for the reader.
func (f *Folder) Begin(s, _ *spans.Span[struct{}]) {
	if traffic.Concerns(&s.Event) {
		f.followerOf(f.byIdentity[s.Track.Process], &s.Event) // which learns when the first call began
	}
}

// End is for the reader.
func (f *Folder) End(s *spans.Span[struct{}]) {
	p := f.processOf(&s.Event)
	if follower := f.followerOf(p, &s.Event); follower != nil {
		follower.End(&s.Event)
	}
	if s.Shown {
		p.spans.add(newSpanRow(p, f.what(&s.Event), &s.Event))
	}
}

// Instant is for the reader.
func (f *Folder) Instant(e *spans.Event) {
	p := f.processOf(e)
	if follower := f.followerOf(p, e); follower != nil {
		follower.Instant(e)
	}
	switch {
	case !e.Shown:
	case e.Type == stream.EdgeCreate:
		source, target := e.Attrs.Get(stream.KeySource).Unsigned(), e.Attrs.Get(stream.KeyTarget).Unsigned()
		p.edges.add(edgeRow{p.of, f.what(e), int64(e.Begin), int64(source), int64(target)})
	default:
		p.instants.add(instantRow{p.of, f.what(e), int64(e.Begin)})
	}
}

// NewPart returns the share of a file after the first, which has a number from 1.
func (f *Folder) NewPart(number int) spans.Part {
	part := newFolder(f.scratch, f.selection, number)
	return spans.Part{Subscriber: part, Close: func() func() error {
		part.closeAll()
		processes, anyShown, err := part.all, part.AnyShown, part.err
		return func() error {
			f.AnyShown = f.AnyShown || anyShown
			f.err = cmp.Or(f.err, err)
			f.adopt(processes)
			return nil // Finish reports it
		}
	}}
}

// adopt takes the processes of a part. Their names and jobs are right unless an earlier file had the
// same rank, the same host and PID, or another job.
func (f *Folder) adopt(processes []*process) {
	f.closeAll()
	for _, p := range inOrderOfNames(processes) {
		name := f.nextName(p)
		isInOtherJob := f.addToJob(p)
		if (name != p.of.Process || isInOtherJob) && f.err == nil {
			f.err = p.rename(name)
		}
	}
	f.all = append(f.all, processes...)
}

// inOrderOfNames is for a part. A process that was sampled first may have raised its first event later.
func inOrderOfNames(processes []*process) []*process {
	return slices.SortedStableFunc(slices.Values(processes), func(a, b *process) int { return cmp.Compare(a.named, b.named) })
}

// addToJob reports whether the job of a part's process is not the one that its rows have.
func (f *Folder) addToJob(p *process) (changed bool) {
	if p.rank == nil || !p.rank.HasRank() {
		return false
	}
	inPart := p.rank.Job
	f.jobs.Add(p.rank.Member)
	return p.rank.Job != inPart
}

// Finish puts the files in place of those that the folder has for the same ranks, or the same
// processes. Abandon must follow.
func (f *Folder) Finish(summary recording.Summary) error {
	f.closeAll()
	if f.err != nil {
		return f.err
	}
	if err := f.describeAll(summary); err != nil {
		return err
	}
	for _, table := range allTables {
		if err := f.publish(table, summary.Start); err != nil {
			return err
		}
	}
	return nil
}

// describeAll shares out the files of the table of processes, since a job has thousands.
func (f *Folder) describeAll(summary recording.Summary) error {
	errs := make([]error, runtime.GOMAXPROCS(0))
	var workers sync.WaitGroup
	for worker := range errs {
		workers.Go(func() {
			for i := worker; i < len(f.all) && errs[worker] == nil; i += len(errs) {
				errs[worker] = f.all[i].describe(summary)
			}
		})
	}
	workers.Wait()
	return cmp.Or(errs...)
}

var fileOfRank = regexp.MustCompile(`^(?:` + onlySampled + `)?(rank-\d+-)\d+\.parquet$`)

// replaces reports whether the export takes the place of a file that a table has for a rank.
func (f *Folder) replaces(table, name string) bool {
	match := fileOfRank.FindStringSubmatch(name)
	return match != nil && (f.counts[match[1]] > 0 || isOfSamples(table) && f.counts[onlySampled+match[1]] > 0)
}

func (f *Folder) publish(table string, origin time.Time) error {
	dir := filepath.Join(f.dir, table)
	isOptional := isOfMessages(table) || isOfSamples(table)
	if !isOptional || slices.ContainsFunc(f.all, func(p *process) bool { return p.isIn(table) }) {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	earlier, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, entry := range earlier {
		if f.replaces(table, entry.Name()) {
			if err := os.Remove(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	for _, p := range f.all {
		if err := p.publish(table, filepath.Join(dir, p.fileName(origin))); err != nil {
			return err
		}
	}
	return nil
}

// Abandon removes what has not been put in place. Parts may still be running.
func (f *Folder) Abandon() { f.scratch.remove() }
