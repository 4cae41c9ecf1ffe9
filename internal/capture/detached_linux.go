package capture

// Invariants of the recorder of a detached session:
//
//  1. It holds none of the job's descriptors, so a launcher that waits for its pipes to
//     close does not wait for the recorder.
//  2. Once it has said that it is ready, it finishes the trace unless it is told to abandon
//     it. No signal that can be caught ends it, and it does not need the front.
//  3. It ends when the program and its traced descendants have.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/capture/sampler"
	"github.com/weft/weft/internal/capture/selfexec"
	"github.com/weft/weft/internal/format/tracefile"
	"github.com/weft/weft/internal/heap"
)

// canDetach is whether this program serves as a recorder when it is started as one.
var canDetach bool

var programBegan = time.Now()

// Began returns when the user asked for a recording that is about to start. A program
// that has called [Main] makes only one.
func Began() time.Time {
	if canDetach {
		return programBegan
	}
	return time.Now()
}

// Main lets a program's sessions outlive it. Call it first in main. In a process that
// was started as a recorder, it does not return.
func Main() {
	if os.Args[0] != recorderName {
		canDetach = true
		return
	}
	selfexec.TakeName()
	closeInherited()
	// One goroutine drains, one unwinds and one writes. With a recorder for each core of a node, more only take memory.
	const mostThreads = 4
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), mostThreads))
	heap.Pace{GarbageBytes: 2 << 20, LeastPercent: 20, MostPercent: 100}.Keep()
	// A batch system sends these to every process of a job, whatever its group.
	asked, _ := signal.NotifyContext(context.Background(), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGABRT)

	d := &detached{replies: gob.NewEncoder(os.NewFile(repliesDescriptor, "replies"))}
	done := reply{Kind: replyDone}
	if err := d.record(asked); err != nil {
		done.Text = withoutPath(err).Error()
	}
	d.send(done)
	os.Exit(0)
}

// closeInherited closes what the launcher gave the job, such as its socket for PMI. What
// Go has opened since is marked to close on exec.
func closeInherited() {
	entries, _ := os.ReadDir("/proc/self/fd") // this process was started through /proc
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if fd > outputDescriptor && err == nil && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd) // nothing was written through it
		}
	}
}

// withoutPath drops the name of the output, which only the front knows.
func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// detached is the recorder's side of the protocol.
type detached struct {
	sending sync.Mutex
	replies *gob.Encoder
	orders  chan order // all but orderHurry and orderCatchUp; closed when the front has gone
}

func (d *detached) send(r reply) {
	d.sending.Lock()
	defer d.sending.Unlock()
	_ = d.replies.Encode(r) // the front may have gone
}

func (d *detached) record(asked context.Context) error {
	orders := gob.NewDecoder(os.NewFile(ordersDescriptor, "orders"))
	var request Request
	if err := orders.Decode(&request); err != nil {
		return err
	}
	output := os.NewFile(outputDescriptor, "trace")
	log := func(text string) { d.send(reply{Kind: replyLog, Text: text}) }
	session, err := openLocal(request, Destinations{Output: output, Log: log})
	if err != nil {
		return err
	}
	hurried, hurry := context.WithCancel(asked)
	defer hurry()
	d.orders = make(chan order, 1)
	go d.readOrders(orders, session, hurry)

	ready := request.Settings.Clock.Sample()
	d.send(reply{Kind: replyReady, Text: session.Variable()})
	begin, hasFront := <-d.orders
	if begin.Kind == orderAbandon {
		session.Abandon()
		return nil
	}
	if !hasFront { // it may have been killed just after it started the program
		begin.Start.Origin = ready
	}
	session.Begin(begin.Start)
	exit := d.awaitProgram(begin.Start.PID, output)
	return cmp.Or(session.Finish(hurried, exit, d.askReason), output.Close())
}

func (d *detached) readOrders(from *gob.Decoder, session Session, hurry func()) {
	defer close(d.orders)
	for {
		var o order
		if from.Decode(&o) != nil {
			return
		}
		switch o.Kind {
		case orderHurry:
			hurry()
		case orderCatchUp:
			session.CatchUp()
			d.send(reply{Kind: replyCaughtUp})
		default:
			d.orders <- o
		}
	}
}

// awaitProgram returns nil if the front has gone, since only a parent is told how a process ended.
func (d *detached) awaitProgram(pid int, output *os.File) *Exit {
	// This stays the program's, whoever has the PID later. If it is nil, the program has ended.
	stat, _ := os.Open(fmt.Sprintf("/proc/%d/stat", pid))
	defer stat.Close()
	if finish, hasFront := <-d.orders; hasFront {
		return finish.Exit
	}
	const dying = time.Second // a program that lasts longer was not killed with the front
	if !endsWithin(stat, dying) {
		tracefile.MarkRunning(output)
		endsWithin(stat, math.MaxInt64)
	}
	return nil
}

func endsWithin(stat *os.File, limit time.Duration) bool {
	const longestPause = 100 * time.Millisecond
	start := time.Now()
	for pause := time.Millisecond; isRunning(stat); pause = min(2*pause, longestPause) {
		if time.Since(start) > limit {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// isRunning reads "PID (NAME) STATE ...". In a container, nobody may ever reap an orphan.
func isRunning(stat *os.File) bool {
	var buffer [128]byte
	n, _ := stat.ReadAt(buffer[:], 0) // there is nothing once it has been reaped
	afterName := buffer[bytes.LastIndexByte(buffer[:n], ')')+1 : n]
	return n > 0 && !bytes.HasPrefix(afterName, []byte(" Z"))
}

func (d *detached) askReason(loaded sampler.Loaded) string {
	d.send(reply{Kind: replyWantsReason, Loaded: loaded})
	return (<-d.orders).Reason
}
