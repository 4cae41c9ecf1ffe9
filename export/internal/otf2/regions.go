package otf2

// Scalasca tells what a region is by its name and its file, so those of MPI and OpenMP follow Score-P's.

import (
	"fmt"
	"path"
	"strings"

	"github.com/weft/weft/export/internal/otf2/wire"
	"github.com/weft/weft/export/internal/spans"
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/recording"
	"github.com/weft/weft/stream"
)

// region is what a span or an instant is a visit to.
type region struct {
	name, description string
	site
	role     wire.Role
	paradigm wire.Paradigm
}

// site is a line of the program.
type site struct {
	file string
	line int
}

// regions holds those of one process.
type regions struct {
	table table[region]
	sites table[site]
	known map[regionKey]regionID
}

type regionKey struct {
	point             *spans.Point
	isImplicitBarrier bool
}

// regionID is as an entry has it.
type regionID struct{ region, site uint64 }

func newRegions() regions { return regions{known: make(map[regionKey]regionID)} }

// keySync holds OpenMP's name for a sort of barrier.
var keySync = metadata.NewKey("sync")

func (r *regions) of(e *spans.Event) regionID {
	key := regionKey{point: e.Point}
	if e.Class.Role == traits.Barrier {
		key.isImplicitBarrier = strings.Contains(e.Attrs.Get(keySync).String(), "implicit")
	}
	id, isKnown := r.known[key]
	if !isKnown {
		id = r.define(key)
		r.known[key] = id
	}
	return id
}

func (r *regions) define(key regionKey) (id regionID) {
	p := key.point
	defined := region{name: p.Name, description: p.Category(), site: site{p.File, p.Line}, role: roleOf(p), paradigm: wire.User}
	switch {
	case p.Class.Role.IsLibraryCall():
		if p.File != "" { // the function is the region, and the call is an attribute of each visit
			id.site = uint64(r.sites.id(defined.site)) + 1
		}
		defined.site = site{file: "MPI"}
		defined.role = roleOfCall(p)
		defined.paradigm = wire.MPI
	case p.Class.HasTeams:
		defined.describeConstruct(key)
	case p.Stream == recording.Stream:
		defined.paradigm = wire.MeasurementSystem
	case p.Type == stream.NodeCreate:
		defined.name += " created"
	}
	id.region = uint64(r.table.id(defined))
	return id
}

var rolesByRole = map[traits.Role]wire.Role{
	traits.Member: wire.RoleParallel, traits.Barrier: wire.RoleBarrier, traits.Task: wire.RoleTask, traits.Spawn: wire.RoleTaskCreate,
	traits.Taskwait: wire.RoleTaskWait, traits.Transfer: wire.RoleDataTransfer, traits.Alloc: wire.RoleAllocate,
	traits.Release: wire.RoleDeallocate, traits.Paused: wire.RoleArtificial,
}

func roleOf(p *spans.Point) wire.Role {
	switch role, isListed := rolesByRole[p.Class.Role]; {
	case isListed:
		return role
	case !p.Class.Opens:
		return wire.RoleArtificial
	case p.Type == stream.Function || p.Type == stream.FunctionWithArgsBegin:
		return wire.RoleFunction
	case p.Type == stream.Barrier:
		return wire.RoleBarrier
	default:
		return wire.RoleCode
	}
}

// rolesOfConstructs has those that OTF2 tells apart more finely than traits do, by OpenMP's words for them.
var rolesOfConstructs = map[string]wire.Role{
	"loop": wire.RoleLoop, "sections": wire.RoleSections, "workshare": wire.RoleWorkshare, "single": wire.RoleSingle,
	"masked": wire.RoleMaster, "critical": wire.RoleCritical, "atomic": wire.RoleAtomic, "ordered": wire.RoleOrdered, "flush": wire.RoleFlush,
}

func (r *region) describeConstruct(key regionKey) {
	p := key.point
	if role, isListed := rolesOfConstructs[p.KindName]; isListed {
		r.role = role
	}
	construct := p.KindName
	switch {
	case key.isImplicitBarrier:
		construct = "implicit barrier"
		r.role = wire.RoleImplicitBarrier
	case p.Class.Role == traits.Member:
		construct = "parallel"
	case p.Class.Role == traits.Region:
		construct += " region"
	case p.Type == stream.NodeCreate:
		construct = "create " + construct
	}
	place := p.Name
	if p.Line > 0 {
		place = fmt.Sprint(path.Base(p.File), ":", p.Line)
		r.description += " in " + p.Name
	}
	r.name = "!$omp " + construct + " @" + place
	r.paradigm = wire.OpenMP
}
