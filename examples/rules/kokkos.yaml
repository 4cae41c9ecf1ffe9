# The configurations of Kokkos's ToolTestingUtilities.hpp as keys of listen, to copy from when you port a test.
# The most specific key wins, whatever the order.
# For get_event_set, use "weft dump --json", or Trace.Events in Go.

- name: validate_event_set
  inside: tested code # a region in place of the lambda; or use between, with two calls of markEvent
  listen:
    all: false # DisableAll; true is EnableAll
    kokkos.profiling: false # Profiling
    kokkos.kernels: true # Kernels
    kokkos.regions: false # Regions
    kokkos.fences: false # Fences
    kokkos.copies: true # Copies
    kokkos.sections: false # Sections
    kokkos.metadata: false # Metadata
    kokkos.memory: false # Allocs
    kokkos.dual_views: false # DualViewOps
    kokkos.marks: false # ProfileEvents
    kokkos.tuning: false # Tuning
    kokkos/context: false # Contexts
    kokkos/input_type: false # TypeDeclarations
    kokkos/output_type: false # TypeDeclarations
    kokkos/request_values: false # RequestValues
    kokkos.infrastructure: false # Infrastructure
    kokkos/initialize: false # Init
    kokkos/finalize: false # Finalize
    kokkos/tool_interface: false # ProgrammingInterface
    kokkos/tool_settings: false # RequestSettings
  sequence:
    - {kind: parallel_for, type: task_begin, group: a} # a group pairs a begin with its end
    - {kind: parallel_for, type: task_end, group: a}
    - {kind: deep_copy, type: transfer_begin, attrs: {dst: field}} # dst is the first argument of deep_copy
    - {kind: deep_copy, type: transfer_end}
