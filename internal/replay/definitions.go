package replay

import (
	"path"
	"strings"

	"github.com/weft/weft/internal/capture/job"
	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/payload"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

func (p *player) Define(number uint32, r *record.Record) {
	switch id := uint32(r.Arg(0)); r.Kind() {
	case record.Note:
		if !r.IsForOlderReaders() {
			p.tally.note(string(r.Blob))
		}
	case record.Only:
		addFilter(&p.tally.only, string(r.Blob))
	case record.Exclude:
		addFilter(&p.tally.exclude, string(r.Blob))
	case record.Exit:
		p.tally.Exit = &model.Exit{Status: int(int32(id)), Signal: string(r.Blob)}
	case record.Stopped:
		p.stopped = stop{limit: r.Arg(0), missed: r.Arg(1), counted: len(r.Args) > 1}
	case record.Process:
		p.identify(p.process(number), identityOf(r))
	case record.String:
		p.process(number).Strings.Define(id, r.Blob)
	case record.Site:
		p.process(number).Sites.Set(id, p.site(r))
	default:
		p.defineOwn(number, r)
	}
}

// defineOwn takes a definition of a kind that only its source knows.
func (p *player) defineOwn(number uint32, r *record.Record) {
	source := r.Kind().Source()
	if source >= record.Sources || adapter.DecoderOf(source) == nil || p.onlyMessages {
		return
	}
	process := p.process(number)
	if source == record.Sampler && process.isPastSamples() {
		return
	}
	process.startDecoding(source)
	if define := process.OwnDefinitions[source]; define != nil {
		define(r)
	}
}

func addFilter(names *texts, name string) {
	if !names.has[name] {
		adapter.Filters.Admit(len(names.list))
		names.add(name)
	}
}

// identityOf reads the definition of a process.
func identityOf(r *record.Record) stream.Process {
	name, host, _ := strings.Cut(string(r.Blob), "\x00")
	identity := stream.Process{PID: int(uint32(r.Arg(0))), Name: name, Host: host}
	if rank := r.Arg(1) - 1; rank <= job.MaxRanks {
		identity.Ranked = true
		identity.Rank = int(rank)
		identity.Ranks = int(min(r.Arg(2), job.MaxRanks))
	}
	return identity
}

// isChosen takes the choice of ranks, which may be nil.
func isChosen(identity stream.Process, ranks func(rank int) bool) bool {
	return ranks == nil || identity.Ranked && ranks(identity.Rank)
}

func (p *player) identify(process *process, identity stream.Process) {
	identity.Origin = p.tally.Start
	identity.RecordedFrom = p.offset
	*process.Identity = identity
	process.leftOut = !isChosen(identity, p.options.Ranks)
	if process.leftOut {
		p.tally.anyLeftOut = true
		return
	}
	p.tally.anyChosen = true
}

// site makes the payload of a code address. Where there is a source line, that
// and not the address is the identity, so the copies of a construct are one.
func (p *player) site(r *record.Record) adapter.Site {
	function, rest, _ := strings.Cut(string(r.Blob), "\x00")
	file, rest, _ := strings.Cut(rest, "\x00")
	module, _, _ := strings.Cut(rest, "\x00")
	place := payload.Payload{Name: function, File: file, Line: int(r.Arg(1))}
	if file == "" {
		place.Address = r.Arg(2)
		if module != "" {
			place.Module = path.Base(module)
		}
	}
	if place.Name == "" {
		place.Name = place.Location()
	}
	interned, err := p.shared.Payloads.Intern(place)
	if err != nil {
		interned = p.shared.Named(adapter.Unknown)
	}
	return adapter.Site{Payload: interned, Module: module, Named: function != ""}
}
