//go:build unix

package excerpt

import "syscall"

// withoutWaiting keeps a named pipe from holding up an open.
const withoutWaiting = syscall.O_NONBLOCK
