# Each of ompTest's events as a matcher, to copy from when you port a test.
# The values are only examples. A field that is left out matches anything, and 0 and null can be asserted.
# For one endpoint of a span, add a type such as region_begin or region_end.
# The same matchers serve the EMI callbacks and the older ones.

- name: ThreadBegin
  exists: {stream: ompt, type: thread_begin, attrs: {thread_type: worker}}
- name: ThreadEnd
  exists: {stream: ompt, type: thread_end}
- name: ParallelBegin
  exists: {stream: ompt, kind: parallel, attrs: {requested: 2}}
- name: ParallelEnd
  exists: {stream: ompt, kind: parallel, type: region_end}
- name: Work # or another kind of the group ompt.work
  exists: {stream: ompt, kind: loop, attrs: {work: loop_dynamic, count: 4}}
- name: Dispatch
  exists: {stream: ompt, kind: dispatch, attrs: {dispatch: ws_loop_chunk}}
- name: TaskCreate
  exists: {stream: ompt, kind: task, type: node_create}
- name: TaskSchedule
  exists: {stream: ompt, kind: task, type: task_end, attrs: {status: complete}}
- name: ImplicitTask
  exists: {stream: ompt, kind: implicit_task, attrs: {team_size: 2, index: 0}}
- name: SyncRegion # or another kind of the group ompt.sync
  exists: {stream: ompt, kind: barrier, attrs: {sync: barrier_explicit}}
- name: ControlTool
  exists: {stream: ompt, kind: control, attrs: {command: flush}}

- name: Target and TargetEmi
  exists: {stream: ompt, kind: target, attrs: {construct: target, device: 0}}
- name: TargetDataOp and TargetDataOpEmi
  exists: {stream: ompt, kind: data_op, attrs: {op: transfer_to_device, bytes: 4000, dst_device: 0}}
- name: TargetSubmit and TargetSubmitEmi
  exists: {stream: ompt, kind: submit, attrs: {requested: 1}}
- name: DeviceInitialize
  exists: {stream: ompt, kind: device_initialize, attrs: {device: 0}}
- name: DeviceFinalize
  exists: {stream: ompt, kind: device_finalize}
- name: DeviceLoad
  exists: {stream: ompt, kind: device_load, attrs: {bytes: 99}}
- name: DeviceUnload
  exists: {stream: ompt, kind: device_unload}

# Buffer records are tested only on the trace of a fake runtime. They arrive late, so put them in a set.
- name: BufferRequest
  exists: {stream: ompt, kind: buffer_request}
- name: BufferComplete
  exists: {stream: ompt, kind: buffer_complete}
- name: BufferRecordDeallocation
  exists: {stream: ompt, kind: buffer_free}
- name: BufferRecord of a target
  exists: {stream: ompt, kind: device_target, attrs: {endpoint: end}}
- name: BufferRecord of a data operation
  exists: {stream: ompt, kind: device_op, attrs: {bytes: 4096}, duration: {at_least: 1us}}
- name: BufferRecord of a kernel
  exists: {stream: ompt, kind: kernel, attrs: {requested: 8, granted: 4}, duration: {at_least: 1ms, at_most: 1s}}

# ompTest has no events for these.
- name: a lock
  exists: {stream: ompt, kind: lock}
- name: a dependence
  exists: {stream: ompt, kind: dependence, type: edge_create}

# A sequence goes on past a never step. A set passes if its steps can be given events in any way.
- name: the features of an asserter
  listen: {all: false, ompt.target: true} # ompTest's default; permit and suppress are listen and ignore
  between: [64, 66] # the asserter is enabled between these commands of omp_control_tool
  relaxed: true # the default is strict
  sequence: # or set, for the set asserter
    - {kind: target, label: first, group: a} # an expectation's name and group
    - {kind: data_op, group: a, times: 2} # N times; as in ompTest, a group takes the first span that fits
    - never: {kind: device_load} # Never; any other step is Always
    - {kind: submit, only: true} # the ONLY forms
    - suspend
    - {kind: data_op}
    - sync: 65 # a sync point, which is omp_control_tool(65, 0, NULL) in the program
    - {kind: target}
