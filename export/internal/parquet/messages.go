package parquet

// The tables of a process that passes messages. Other processes have no files in them.

import (
	"cmp"

	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/export/internal/traffic"
	"github.com/weft/weft/internal/trace/messages"
	"github.com/weft/weft/internal/trace/safetext"
)

// Post is the call that started an operation. All is null if the trace lacks it.
type Post struct {
	Kind   *string `parquet:"post_kind,optional,dict"`
	Name   *string `parquet:"post_name,optional,dict"`
	File   *string `parquet:"post_file,optional,dict"`
	Line   *int64  `parquet:"post_line,optional"`
	Module *string `parquet:"post_module,optional,dict"`
	Offset *int64  `parquet:"post_module_offset,optional"`
	ID     *int64  `parquet:"post_id,optional"`
	Start  *int64  `parquet:"post_start_ns,optional"`
	End    *int64  `parquet:"post_end_ns,optional"`
}

// Complete is likewise the call that completed it.
type Complete struct {
	Kind   *string `parquet:"complete_kind,optional,dict"`
	Name   *string `parquet:"complete_name,optional,dict"`
	File   *string `parquet:"complete_file,optional,dict"`
	Line   *int64  `parquet:"complete_line,optional"`
	Module *string `parquet:"complete_module,optional,dict"`
	Offset *int64  `parquet:"complete_module_offset,optional"`
	ID     *int64  `parquet:"complete_id,optional"`
	Start  *int64  `parquet:"complete_start_ns,optional"`
	End    *int64  `parquet:"complete_end_ns,optional"`
}

// Calls are those of an operation.
type Calls struct {
	Post
	Complete
	Truncated bool `parquet:"truncated"`
}

type messageRow struct {
	Of
	Side     string `parquet:"side,dict"`
	Job      int64  `parquet:"job"`
	Comm     int64  `parquet:"comm"`
	Sender   int32  `parquet:"sender"`
	Receiver int32  `parquet:"receiver"`
	Tag      int32  `parquet:"tag"`
	Sequence *int64 `parquet:"sequence,optional"`
	Bytes    int64  `parquet:"bytes"`
	Calls
}

type collectiveRow struct {
	Of
	Operation string `parquet:"operation,dict"`
	Job       int64  `parquet:"job"`
	Comm      int64  `parquet:"comm"`
	Sequence  *int64 `parquet:"sequence,optional"`
	Member    int32  `parquet:"member"`
	Members   *int32 `parquet:"members,optional"`
	Root      *int32 `parquet:"root,optional"`
	Bytes     int64  `parquet:"bytes"`
	Received  int64  `parquet:"received_bytes"`
	Calls
}

var sideNames = [...]string{traffic.Send: "send", traffic.Receive: "receive", traffic.Probe: "probe"}

// rank is the share of a process in these tables.
type rank struct {
	*traffic.Member
	follower    *traffic.Process // nil once it is closed
	messages    table[messageRow]
	collectives table[collectiveRow]
}

// followerOf returns nil unless the process has had an event of a library that passes messages.
func (f *Folder) followerOf(p *process, e *spans.Event) *traffic.Process {
	if p.rank != nil {
		return p.rank.follower
	}
	if !traffic.Concerns(e) {
		return nil
	}
	follower := traffic.NewProcess(e, &f.jobs, f.selection, p.addOp)
	p.rank = &rank{Member: follower.Member, follower: follower}
	p.rank.messages.file = p.file(messagesTable)
	p.rank.collectives.file = p.file(collectivesTable)
	return follower
}

func (p *process) addOp(op *traffic.Op) {
	if !op.Post.Shown && !op.Complete.Shown {
		return
	}
	r := p.rank
	calls := Calls{columnsOf(op.Post), Complete(columnsOf(op.Complete)), op.Post.Truncated || op.Complete.Truncated}
	if op.Side == traffic.Collective {
		r.collectives.add(collectiveRow{
			Of: p.of, Operation: safetext.Valid(op.Operation), Job: int64(r.Job), Comm: int64(op.Comm), Sequence: nullIf(int64(op.Sequence), 0),
			Member: r.Rank, Members: nullIf(int32(op.Ranks), 0), Root: nullIf(op.Root, messages.Any),
			Bytes: int64(op.Bytes), Received: int64(op.Received), Calls: calls,
		})
		return
	}
	sender, receiver := op.Route(r.Rank)
	r.messages.add(messageRow{
		Of: p.of, Side: sideNames[op.Side], Job: int64(r.Job), Comm: int64(op.Comm), Sender: sender, Receiver: receiver,
		Tag: op.Tag, Sequence: nullIf(int64(op.Sequence), 0), Bytes: int64(op.Bytes), Calls: calls,
	})
}

func columnsOf(call traffic.Call) Post {
	if call.Point == nil {
		return Post{}
	}
	numbers := &struct{ line, offset, id, start, end int64 }{
		int64(call.Line), int64(call.Offset), int64(call.ID), int64(call.Begin), int64(call.End),
	}
	return Post{
		Kind: &call.KindName, Name: &call.Name, File: &call.File, Line: &numbers.line,
		Module: &call.Module, Offset: &numbers.offset, ID: &numbers.id, Start: &numbers.start, End: &numbers.end,
	}
}

func nullIf[T comparable](value, none T) *T {
	if value == none {
		return nil
	}
	return new(value)
}

func (r *rank) close() error {
	r.follower.Flush()
	r.follower = nil
	return cmp.Or(r.messages.close(), r.collectives.close())
}

// rewrite writes the files of a closed process again, with its present name and job.
func (r *rank) rewrite(p *process) error {
	return cmp.Or(
		r.messages.rewrite(p.file(messagesTable), func(row *messageRow) { row.Of, row.Job = p.of, int64(r.Job) }),
		r.collectives.rewrite(p.file(collectivesTable), func(row *collectiveRow) { row.Of, row.Job = p.of, int64(r.Job) }),
	)
}
