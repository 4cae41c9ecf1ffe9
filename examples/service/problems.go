package main

import (
	"context"
	"sync"
	"time"

	"github.com/weft/weft/stream"
)

// problems makes the work that has each problem, or else its fixed twin.
var problems = map[string]func(fixed bool) work{"tail": coldTenant, "lock": longHold, "gc": garbage}

var (
	query   = app.Tracepoint(stream.Function, "query")
	archive = app.Tracepoint(stream.Function, "read archive")
	render  = app.Tracepoint(stream.Function, "render")
)

// Sleep stands in for a database.
const queryTime, archiveTime = 5 * time.Millisecond, 200 * time.Millisecond

func runQuery(ctx context.Context) {
	defer query.BeginContext(ctx).End()
	time.Sleep(queryTime)
}

// coldTenant has left the items of one tenant in an archive. The fix moves them to the database.
func coldTenant(fixed bool) work {
	return func(ctx context.Context, of item) {
		runQuery(ctx)
		if of.tenant == "globex" && !fixed {
			defer archive.BeginContext(ctx).End()
			time.Sleep(archiveTime)
		}
	}
}

// longHold counts requests under a lock, and holds that during the query. The fix releases it first.
func longHold(fixed bool) work {
	mu := app.NewMutex("usage")
	usage := make(map[string]int)
	return func(ctx context.Context, of item) {
		mu.Lock() // the long hold
		usage[of.tenant]++
		if !fixed {
			runQuery(ctx)
		}
		mu.Unlock()
		if fixed {
			runQuery(ctx)
		}
	}
}

type entry struct{ next *entry }

// garbage renders into a new buffer each time, beside an index that each collection must walk. The fix reuses the buffers.
func garbage(fixed bool) work {
	const entries, bufferBytes, pageBytes = 200_000, 2 << 20, 4096
	index := make([]entry, entries)
	for i := range entries - 1 {
		index[i].next = &index[i+1]
	}
	buffers := sync.Pool{New: func() any { return new([bufferBytes]byte) }}
	return func(ctx context.Context, of item) {
		runQuery(ctx)
		defer render.BeginContext(ctx).End()
		buffer := buffers.Get().(*[bufferBytes]byte)
		for at, e := 0, &index[0]; at < pageBytes; e = e.next {
			at += copy(buffer[at:], of.id)
		}
		if fixed {
			buffers.Put(buffer)
		}
	}
}
