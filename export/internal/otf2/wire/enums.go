package wire

// Paradigm is the model of programming that a region or a group belongs to.
type Paradigm uint8

// The paradigms.
const (
	User              Paradigm = 1
	OpenMP            Paradigm = 3
	MPI               Paradigm = 4
	MeasurementSystem Paradigm = 6
	Sampling          Paradigm = 21
)

// ParadigmClass says what runs in parallel in a paradigm.
type ParadigmClass uint8

// The classes.
const (
	ClassProcess  ParadigmClass = 0
	ClassForkJoin ParadigmClass = 1
)

// Role is what a region does.
type Role uint8

// The roles.
const (
	RoleFunction        Role = 1
	RoleLoop            Role = 3
	RoleCode            Role = 4
	RoleParallel        Role = 5
	RoleSections        Role = 6
	RoleWorkshare       Role = 8
	RoleSingle          Role = 9
	RoleMaster          Role = 11
	RoleCritical        Role = 12
	RoleAtomic          Role = 14
	RoleBarrier         Role = 15
	RoleImplicitBarrier Role = 16
	RoleFlush           Role = 17
	RoleOrdered         Role = 18
	RoleTask            Role = 20
	RoleTaskCreate      Role = 21
	RoleTaskWait        Role = 22
	RoleOneToAll        Role = 23
	RoleAllToOne        Role = 24
	RoleAllToAll        Role = 25
	RoleOtherCollective Role = 26
	RoleFileIO          Role = 27
	RolePointToPoint    Role = 28
	RoleRMA             Role = 29
	RoleDataTransfer    Role = 30
	RoleArtificial      Role = 31
	RoleAllocate        Role = 35
	RoleDeallocate      Role = 36
)

// Operation is that of a collective.
type Operation uint8

// The operations.
const (
	Barrier Operation = iota
	Bcast
	Gather
	Gatherv
	Scatter
	Scatterv
	Allgather
	Allgatherv
	Alltoall
	Alltoallv
	Alltoallw
	Allreduce
	Reduce
	ReduceScatter
	Scan
	Exscan
	ReduceScatterBlock
	CreateHandle
	DestroyHandle
)

// HasRoot reports whether one rank gives to all, or takes from all.
func (o Operation) HasRoot() bool { return Bcast <= o && o <= Scatterv || o == Reduce }

// The roots that are no ranks. The last two are for an intercommunicator.
const (
	NoRoot          = Undefined
	RootIsSelf      = Undefined - 1
	RootInThisGroup = Undefined - 2
)

// Type is that of an attribute.
type Type uint8

// The types. The value of one of the last two is the ID of a definition.
const (
	TypeUint8          Type = 1
	TypeUint64         Type = 4
	TypeInt64          Type = 8
	TypeDouble         Type = 10
	TypeString         Type = 11
	TypeSourceLocation Type = 20
)

// LocationType says what a location is.
type LocationType uint8

// The types of location.
const (
	CPUThread         LocationType = 1
	AcceleratorStream LocationType = 2
)

// Domain says what a node of the system tree is.
type Domain uint8

// The domains.
const (
	Machine      Domain = 0
	SharedMemory Domain = 1
)

// GroupType says what the members of a group are.
type GroupType uint8

// The types of group.
const (
	// AllLocations lists the locations of a paradigm, once and before its other groups.
	AllLocations GroupType = 4
	// Ranks lists places in that list.
	Ranks GroupType = 5
	// Self has no members, and stands for whichever location uses it.
	Self GroupType = 6
)
