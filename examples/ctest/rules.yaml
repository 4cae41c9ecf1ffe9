- name: a bare resize initialises nothing
  inside: bare resize
  never: [{stream: kokkos, type: task_begin, name: "Kokkos::View::initialization*"}]

- name: the field is copied once
  between: [copy, done]
  count: {of: {kind: deep_copy, attrs: {dst: field, bytes: 4KiB}}, exactly: 1}
