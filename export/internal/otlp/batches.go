package otlp

import (
	"cmp"
	"io"

	"github.com/weft/weft/metadata"
)

// batchSize keeps a line of JSON well under the megabyte that the Collector's file receiver takes by default.
const batchSize = 256 << 10

// batches gathers spans into messages of TracesData, one for each resource and scope.
type batches struct {
	out        io.Writer // it keeps its own errors
	newEncoder func() encoder

	byKey   map[batchKey]encoder
	inOrder []encoder
	size    int
}

type batchKey struct {
	process  *process
	resource string
	scope    scope
}

func (b *batches) add(s *span) {
	key := batchKey{s.process, cmp.Or(s.resource, s.process.resource), s.scope}
	e := b.byKey[key]
	if e == nil {
		e = b.start(key)
	}
	b.size -= e.size()
	s.write(e)
	b.size += e.size()
	if b.size >= batchSize {
		b.flush()
	}
}

// start leaves a message open for the spans.
func (b *batches) start(key batchKey) encoder {
	e := b.newEncoder()
	e.open(dataResourceSpans)
	e.open(resourceSpansResource)
	resourceOf(key).write(e, resourceAttrs)
	e.close()

	e.open(resourceSpansScopes)
	e.open(scopeSpansScope)
	writeUnlessEmpty(e, scopeName, key.scope.name)
	writeUnlessEmpty(e, scopeVersion, key.scope.version)
	attributes(nil).withMembers(key.scope.attrs).write(e, scopeAttrs)
	e.close()
	writeUnlessEmpty(e, scopeSpansSchema, key.scope.schema)

	if b.byKey == nil {
		b.byKey = make(map[batchKey]encoder)
	}
	b.byKey[key] = e
	b.inOrder = append(b.inOrder, e)
	b.size += e.size()
	return e
}

// resourceOf puts the program's own attributes last, so that they take precedence.
func resourceOf(key batchKey) attributes {
	p := key.process.identity
	a := attributes(nil).withText("service.name", cmp.Or(p.Name, "unknown_service")).withText("host.name", p.Host)
	a = a.with("process.pid", metadata.IntValue(int64(p.PID))).withText("process.executable.name", p.Name)
	if p.Ranked {
		a = a.with("weft.rank", metadata.IntValue(int64(p.Rank)))
	}
	return a.withMembers(key.resource)
}

func (b *batches) flush() {
	for _, e := range b.inOrder {
		_, _ = b.out.Write(e.finish())
	}
	clear(b.byKey)
	b.inOrder, b.size = nil, 0
}
