package kokkos

import (
	"maps"
	"slices"

	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/stream"
)

// groups are in the order of their bits in probe/tool.h.
var groups = &adapter.Groups{Stream: Stream, Frame: "runtime", Origins: slices.Collect(maps.Values(origins)), Optional: []adapter.Group{
	{Name: "kernels", Kinds: []stream.Kind{ParallelFor, ParallelReduce, ParallelScan}},
	{Name: "fences", Kinds: []stream.Kind{Fence}},
	{Name: "regions", Kinds: []stream.Kind{Region}},
	{Name: "sections", Kinds: []stream.Kind{Section, SectionCreate, SectionDestroy}},
	{Name: "marks", Kinds: []stream.Kind{Mark}},
	{Name: "memory", Kinds: []stream.Kind{Allocate, Deallocate}},
	{Name: "copies", Kinds: []stream.Kind{DeepCopy}},
	{Name: "dual_views", Kinds: []stream.Kind{DualViewSync, DualViewModify}},
	{Name: "metadata", Kinds: []stream.Kind{Metadata}},
	{Name: "tuning", Kinds: []stream.Kind{InputType, OutputType, Candidate, Context, RequestValues, InputValue, OutputValue, Goal}},
}}
