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
//
// A kernel with no label is named by its functor's type, demangled, with the original in KeyMangled. An empty
// label reads "(unnamed)". Fences that tools cause are not recorded. Kokkos before 3.4 always fences, and 3.4
// signals no fence.
var (
	ParallelFor    = kind("parallel_for")
	ParallelReduce = kind("parallel_reduce")
	ParallelScan   = kind("parallel_scan")
	Fence          = kind("fence")
)

// The kinds of the program's annotations. A Section lasts from a start to its
// stop, and need not nest with other spans. The last three are instants.
//
// A region that is never popped ends, as truncated, with its thread or with Kokkos. A pop with no push is a
// truncated Region of no length named "(unknown)", and so is, in a forked child, a Section from before the
// fork.
var (
	Region         = kind("region")
	Section        = kind("section")
	SectionCreate  = kind("section_create")
	SectionDestroy = kind("section_destroy")
	Mark           = kind("mark")
)

// The kinds of memory. Kokkos does not time Allocate and Deallocate, so those are
// spans of no length. The two of DualViews are instants.
// The spans have the types [stream.MemAllocBegin], [stream.MemReleaseBegin] and [stream.TransferBegin].
//
// An allocation's address is that of Kokkos's header, which lies before the data that a copy's addresses point
// to. Kokkos 3.4 truncates the label of a Deallocate at 119 bytes, so match blocks by space and address. A
// DeepCopy is named "DST = SRC". It counts as a device's if either space is, since Kokkos does not say whether
// it is asynchronous.
var (
	Allocate       = kind("allocate")
	Deallocate     = kind("deallocate")
	DeepCopy       = kind("deep_copy")
	DualViewSync   = kind("dual_view_sync")
	DualViewModify = kind("dual_view_modify")
)

// The kinds of the instants at which Kokkos starts and stops.
// Initialize has the interface's KeyVersion, weft's KeyPosition among the tools, and the KeyCount of devices.
// ToolSettings and ToolInterface have a KeyCount, and the first has KeyFenced. Argument and Help have a
// KeyValue, and the first has KeyIndex and KeyCount. Metadata is named by its key, and has a KeyValue.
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
//
// Types, values and goals are named by their variable and have its KeyTypeID. A set has a KeyCount, and a range
// its bounds and step. The end of a Context has the goal's KeyTypeID and KeyValue. Under
// --kokkos-tune-internals or KOKKOS_TUNE_INTERNALS, RequestValues is recorded only if the user's own tool takes
// requests too.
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
	// KeyBackend is Serial, OpenMP, Cuda, HIP, OpenMPTarget, HPX, Threads, SYCL, OpenACC or NextSilicon.
	KeyBackend = metadata.NewKey("backend")
	// KeyScope says what a Fence waits for: "instance", "backend" or "deep_copy".
	KeyScope     = metadata.NewKey("scope")
	KeyValueType = metadata.NewKey("value_type")
	KeyCategory  = metadata.NewKey("category")
	KeyDomain    = metadata.NewKey("domain")
	KeyDirection = metadata.NewKey("direction")
)

// The keys of attributes that hold ints.
var (
	// KeyDevice is which of the backend's devices, and 0 on the host. Kokkos says so from 3.6.01, and only of
	// kernels. A fence of an instance has that of the instance's last kernel, if there was one.
	KeyDevice = metadata.NewKey("device")
	// KeySpaceInstance is which instance of the execution space.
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
	// KeyFenced says that a kernel or a copy was waited for, so that its time is that of its execution.
	KeyFenced = metadata.NewKey("fenced")
	// KeyFill marks a copy from a value. It goes by Kokkos's labels for one, "Scalar" and "(none)".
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
