// Package kokkos traces Kokkos programs through the Kokkos Tools interface. It
// exports the vocabulary of the stream "kokkos", for subscribers to match on;
// package recording does the tracing. docs/kokkos.md lists the attributes of each kind.
package kokkos

import (
	"github.com/weft/weft/metadata"
	"github.com/weft/weft/stream"
)

// Stream is the name of the stream.
const Stream = "kokkos"

var vendor = stream.Must(stream.NewVendor(Stream))

func kind(name string) stream.Kind { return stream.Must(vendor.Kind(name)) }

// The kinds of kernels, which are tasks on the thread that launched them, and of
// the wait for them.
var (
	ParallelFor    = kind("parallel_for")
	ParallelReduce = kind("parallel_reduce")
	ParallelScan   = kind("parallel_scan")
	Fence          = kind("fence")
)

// The kinds of the program's annotations. A Section lasts from a start to its
// stop, and need not nest with other spans. The last three are instants.
var (
	Region         = kind("region")
	Section        = kind("section")
	SectionCreate  = kind("section_create")
	SectionDestroy = kind("section_destroy")
	Mark           = kind("mark")
)

// The kinds of memory. Kokkos does not time Allocate and Deallocate, so those are
// spans of no length. The two of DualViews are instants.
var (
	Allocate       = kind("allocate")
	Deallocate     = kind("deallocate")
	DeepCopy       = kind("deep_copy")
	DualViewSync   = kind("dual_view_sync")
	DualViewModify = kind("dual_view_modify")
)

// The kinds of the instants at which Kokkos starts and stops.
var (
	Initialize    = kind("initialize")
	Finalize      = kind("finalize")
	ToolSettings  = kind("tool_settings")
	ToolInterface = kind("tool_interface")
	Argument      = kind("argument")
	Help          = kind("help")
	Metadata      = kind("metadata")
)

// The kinds of tuning. A type whose domain is a set is followed by a Candidate for
// each member, and RequestValues by its values. Only Context is a span; it need not nest.
var (
	InputType     = kind("input_type")
	OutputType    = kind("output_type")
	Candidate     = kind("candidate")
	Context       = kind("context")
	RequestValues = kind("request_values")
	InputValue    = kind("input_value")
	OutputValue   = kind("output_value")
	Goal          = kind("goal")
)

// The keys of attributes that hold one of Kokkos's enumerations: its name, or an
// int if weft does not know it.
var (
	KeyBackend   = metadata.NewKey("backend")
	KeyScope     = metadata.NewKey("scope")
	KeyValueType = metadata.NewKey("value_type")
	KeyCategory  = metadata.NewKey("category")
	KeyDomain    = metadata.NewKey("domain")
	KeyDirection = metadata.NewKey("direction")
)

// The keys of attributes that hold ints.
var (
	KeyDevice        = metadata.NewKey("device")
	KeySpaceInstance = metadata.NewKey("space_instance")
	KeyVersion       = metadata.NewKey("version")
	KeyPosition      = metadata.NewKey("position")
	KeyIndex         = metadata.NewKey("index")
	KeyCount         = metadata.NewKey("count")
	KeyInputs        = metadata.NewKey("inputs")
	KeyOutputs       = metadata.NewKey("outputs")
)

// The keys of attributes that hold uints: the IDs that Kokkos passes.
var (
	KeyDeviceID = metadata.NewKey("device_id")
	KeySection  = metadata.NewKey("section")
	KeyContext  = metadata.NewKey("context")
	KeyTypeID   = metadata.NewKey("type_id")
)

// The keys of attributes that hold bools.
var (
	KeyFenced    = metadata.NewKey("fenced")
	KeyFill      = metadata.NewKey("fill")
	KeyOnDevice  = metadata.NewKey("on_device")
	KeyOpenLower = metadata.NewKey("open_lower")
	KeyOpenUpper = metadata.NewKey("open_upper")
)

// The keys of attributes that hold a string or, in tuning, a value of the variable's type.
var (
	KeyMangled = metadata.NewKey("mangled")
	KeyValue   = metadata.NewKey("value")
	KeyLower   = metadata.NewKey("lower")
	KeyUpper   = metadata.NewKey("upper")
	KeyStep    = metadata.NewKey("step")
)
