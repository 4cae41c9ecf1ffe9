package ompt

import "github.com/weft/weft/stream"

// class is a sort of span or instant.
type class uint8

const (
	threadSpan class = iota
	initialTaskSpan
	parallelSpan
	teamsSpan
	implicitTaskSpan
	idleSpan
	standbySpan
	pausedSpan
	barrierSpan
	taskwaitSpan
	taskgroupSpan
	reductionSpan
	syncSpan
	waitSpan
	mutexWaitSpan
	loopSpan
	sectionsSpan
	singleSpan
	workshareSpan
	distributeSpan
	taskloopSpan
	scopeSpan
	workSpan
	maskedSpan
	taskSpan
	lockSpan
	nestLockSpan
	criticalSpan
	atomicSpan
	orderedSpan
	mutexSpan
	targetSpan
	submitSpan
	allocSpan
	deleteSpan
	transferSpan
	otherOpSpan
	kernelSpan
	deviceTransferSpan
	deviceOpSpan
	nodeInstant
	edgeInstant
	joinInstant
	dependInstant
	fulfillInstant
	dispatchInstant
	lockInitInstant
	lockTestInstant
	lockDestroyInstant
	flushInstant
	cancelInstant
	errorInstant
	controlInstant
	runtimeInstant
	shutdownInstant
	mapInstant
	deviceInitializeInstant
	deviceFinalizeInstant
	deviceLoadInstant
	deviceUnloadInstant
	bufferRequestInstant
	bufferCompleteInstant
	bufferFreeInstant
	deviceTargetInstant
	classes
)

var origins = [classes]stream.Origin{
	threadSpan:              {Type: stream.Thread, Kind: Thread, Activity: stream.Background},
	initialTaskSpan:         {Type: stream.Task, Kind: InitialTask, Activity: stream.Active},
	parallelSpan:            {Type: stream.Region, Kind: Parallel, Activity: stream.Overhead},
	teamsSpan:               {Type: stream.Region, Kind: Teams, Activity: stream.Overhead},
	implicitTaskSpan:        {Type: stream.Task, Kind: ImplicitTask, Activity: stream.Active},
	idleSpan:                {Type: stream.Wait, Kind: Idle, Activity: stream.Sleep},
	standbySpan:             {Type: stream.Wait, Kind: Idle, Activity: stream.Background},
	pausedSpan:              {Type: stream.Region, Kind: Paused, Activity: stream.Background},
	barrierSpan:             {Type: stream.Barrier, Kind: Barrier, Activity: stream.Overhead},
	taskwaitSpan:            {Type: stream.Region, Kind: Taskwait, Activity: stream.Overhead},
	taskgroupSpan:           {Type: stream.Region, Kind: Taskgroup, Activity: stream.Active},
	reductionSpan:           {Type: stream.Region, Kind: Reduction, Activity: stream.Overhead},
	syncSpan:                {Type: stream.Region, Kind: Sync, Activity: stream.Overhead},
	waitSpan:                {Type: stream.Wait, Kind: Wait, Activity: stream.Sleep},
	mutexWaitSpan:           {Type: stream.Wait, Kind: Wait, Activity: stream.Sleep},
	loopSpan:                {Type: stream.Region, Kind: Loop, Activity: stream.Active},
	sectionsSpan:            {Type: stream.Region, Kind: Sections, Activity: stream.Active},
	singleSpan:              {Type: stream.Region, Kind: Single, Activity: stream.Active},
	workshareSpan:           {Type: stream.Region, Kind: Workshare, Activity: stream.Active},
	distributeSpan:          {Type: stream.Region, Kind: Distribute, Activity: stream.Active},
	taskloopSpan:            {Type: stream.Region, Kind: Taskloop, Activity: stream.Overhead},
	scopeSpan:               {Type: stream.Region, Kind: Scope, Activity: stream.Active},
	workSpan:                {Type: stream.Region, Kind: Work, Activity: stream.Active},
	maskedSpan:              {Type: stream.Region, Kind: Masked, Activity: stream.Active},
	taskSpan:                {Type: stream.Task, Kind: Task, Activity: stream.Active},
	lockSpan:                {Type: stream.Lock, Kind: Lock, Activity: stream.Active},
	nestLockSpan:            {Type: stream.Lock, Kind: NestLock, Activity: stream.Active},
	criticalSpan:            {Type: stream.Lock, Kind: Critical, Activity: stream.Active},
	atomicSpan:              {Type: stream.Lock, Kind: Atomic, Activity: stream.Active},
	orderedSpan:             {Type: stream.Lock, Kind: Ordered, Activity: stream.Active},
	mutexSpan:               {Type: stream.Lock, Kind: Mutex, Activity: stream.Active},
	targetSpan:              {Type: stream.Region, Kind: Target, Activity: stream.Overhead},
	submitSpan:              {Type: stream.Region, Kind: Submit, Activity: stream.Overhead},
	allocSpan:               {Type: stream.MemAllocBegin, Kind: DataOp, Activity: stream.Overhead},
	deleteSpan:              {Type: stream.MemReleaseBegin, Kind: DataOp, Activity: stream.Overhead},
	transferSpan:            {Type: stream.Transfer, Kind: DataOp, Activity: stream.Overhead},
	otherOpSpan:             {Type: stream.Region, Kind: DataOp, Activity: stream.Overhead},
	kernelSpan:              {Type: stream.Task, Kind: Kernel, Activity: stream.Active},
	deviceTransferSpan:      {Type: stream.Transfer, Kind: DeviceOp, Activity: stream.Overhead},
	deviceOpSpan:            {Type: stream.Region, Kind: DeviceOp, Activity: stream.Overhead},
	nodeInstant:             {Type: stream.NodeCreate, Kind: Task, Activity: stream.Active},
	edgeInstant:             {Type: stream.EdgeCreate, Kind: Dependence, Activity: stream.Active},
	joinInstant:             {Type: stream.NodeCreate, Kind: Dependence, Activity: stream.Active},
	dependInstant:           {Type: stream.Metadata, Kind: Dependence, Activity: stream.Active},
	fulfillInstant:          {Type: stream.Signal, Kind: Fulfill, Activity: stream.Active},
	dispatchInstant:         {Type: stream.Signal, Kind: Dispatch, Activity: stream.Overhead},
	lockInitInstant:         {Type: stream.Signal, Kind: LockInit, Activity: stream.Overhead},
	lockTestInstant:         {Type: stream.Signal, Kind: LockTest, Activity: stream.Overhead},
	lockDestroyInstant:      {Type: stream.Signal, Kind: LockDestroy, Activity: stream.Overhead},
	flushInstant:            {Type: stream.Signal, Kind: Flush, Activity: stream.Overhead},
	cancelInstant:           {Type: stream.Signal, Kind: Cancel, Activity: stream.Overhead},
	errorInstant:            {Type: stream.Diagnostics, Kind: Error, Activity: stream.Overhead},
	controlInstant:          {Type: stream.Signal, Kind: Control, Activity: stream.Overhead},
	runtimeInstant:          {Type: stream.Metadata, Kind: Runtime, Activity: stream.Overhead},
	shutdownInstant:         {Type: stream.Signal, Kind: Shutdown, Activity: stream.Overhead},
	mapInstant:              {Type: stream.Signal, Kind: Map, Activity: stream.Overhead},
	deviceInitializeInstant: {Type: stream.Signal, Kind: DeviceInitialize, Activity: stream.Overhead},
	deviceFinalizeInstant:   {Type: stream.Signal, Kind: DeviceFinalize, Activity: stream.Overhead},
	deviceLoadInstant:       {Type: stream.Signal, Kind: DeviceLoad, Activity: stream.Overhead},
	deviceUnloadInstant:     {Type: stream.Signal, Kind: DeviceUnload, Activity: stream.Overhead},
	bufferRequestInstant:    {Type: stream.Signal, Kind: BufferRequest, Activity: stream.Overhead},
	bufferCompleteInstant:   {Type: stream.Signal, Kind: BufferComplete, Activity: stream.Overhead},
	bufferFreeInstant:       {Type: stream.Signal, Kind: BufferFree, Activity: stream.Overhead},
	deviceTargetInstant:     {Type: stream.Signal, Kind: DeviceTarget, Activity: stream.Overhead},
}
