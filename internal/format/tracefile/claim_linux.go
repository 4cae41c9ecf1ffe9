package tracefile

// Three advisory locks tell other processes what is happening to a file:
//
//  1. Its recorder holds the writing lock, so that no other takes the same name.
//  2. Whoever waits for that recorder holds the waiting lock. A file that is being written
//     with nobody waiting belongs to a job that was killed, and is about to be finished.
//     So this lock is taken before the writing lock, and released after it.
//  3. The recorder holds the running lock once its program has outlived whoever waited.
//
// Each is a byte that no file reaches, since some file systems enforce locks. Each belongs
// to an opening of the file, and so lasts until the last process with that opening ends.

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	writingLock = 1<<62 + iota
	waitingLock
	runningLock
)

// ErrInUse is the error for a file that is another recorder's.
var ErrInUse = errors.New("another recorder has the file")

// Claim is held by the process that waits for a file's recorder.
type Claim struct {
	own *os.File // an opening that no other process shares; nil if the file cannot be read
}

// ClaimNew is for a file that the caller has just made. The writing lock goes wherever that
// opening of it does. On a file system with no locks, the claim holds none.
func ClaimNew(file *os.File) (*Claim, error) {
	claim := startWaiting(file)
	if err := lockForWriting(file); errors.Is(err, ErrInUse) {
		claim.Release()
		return nil, err
	}
	return claim, nil
}

func startWaiting(file *os.File) *Claim {
	own, err := os.Open(file.Name())
	if err == nil {
		_ = lock(own, unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_RDLCK, Start: waitingLock, Len: 1}) // at worst, readers wait
	}
	return &Claim{own}
}

// ClaimExisting is ClaimNew for a regular file that is to be replaced. It is in use also if
// it was being recorded after began, as when another rank of a short job has come and gone.
func ClaimExisting(file *os.File, began time.Time) (*Claim, error) {
	isEnding := func() bool { return isOfKilledJob(file) && !isHeld(file, runningLock) }
	if isEnding() {
		waitWhile(isEnding, time.Now().Add(Patience))
		began = time.Now() // that job came before this one, however late its file was finished
	}
	claim := startWaiting(file)
	lockErr := lockForWriting(file)
	hasNoLocks := lockErr != nil
	old := claim.own
	if errors.Is(lockErr, ErrInUse) || old != nil && (recordedSince(old, began) || hasNoLocks && mayBeGrowing(old)) {
		_ = lock(file, unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_UNLCK, Start: writingLock, Len: 1}) // closing it will, too
		claim.Release()
		return nil, ErrInUse
	}
	return claim, nil
}

// Release may be called on nil.
func (c *Claim) Release() {
	if c != nil && c.own != nil {
		c.own.Close()
	}
}

func recordedSince(file *os.File, began time.Time) bool {
	const clockSkew = time.Second // between hosts; a time that is further ahead is simply wrong
	_, start, err := newScanner(io.NewSectionReader(file, 0, HeaderSize))
	end := start.Add(time.Duration(closingSeal(file).Last))
	return err == nil && end.After(began) && time.Until(end) < clockSkew
}

// mayBeGrowing reports whether a file was written lately, and does not end as a trace does.
func mayBeGrowing(file *os.File) bool {
	const lately = time.Minute
	info, err := file.Stat()
	return err == nil && time.Since(info.ModTime()) <= lately && closingSeal(file).Type != FinalSeal
}

// closingSeal returns the block that ends a finished trace, or else the zero block.
func closingSeal(file *os.File) Block {
	info, err := file.Stat()
	if err != nil {
		return Block{}
	}
	var end [blockHeaderSize]byte
	_, _ = file.ReadAt(end[:], info.Size()-blockHeaderSize) // what is not read does not parse
	if last, _, _, _ := parseBlockHeader(end[:]); last.Type == FinalSeal {
		return last
	}
	return Block{}
}

// AwaitKilledJob returns once no recorder of a killed job is finishing the file, or at the
// deadline. A launcher does not wait for those, so the next command may come before they end.
func AwaitKilledJob(file *os.File, deadline time.Time) {
	waitWhile(func() bool { return isOfKilledJob(file) }, deadline)
}

func waitWhile(condition func() bool, deadline time.Time) {
	const pause = 10 * time.Millisecond
	for condition() && time.Now().Before(deadline) {
		time.Sleep(pause)
	}
}

// isOfKilledJob asks twice, since a claim may be made or given up between two questions.
func isOfKilledJob(file *os.File) bool {
	return !isHeld(file, waitingLock) && isHeld(file, writingLock) && !isHeld(file, waitingLock)
}

// MarkRunning is for a recorder whose program runs on with nobody waiting for it. Another
// recorder then takes another name at once, and does not wait for this one's.
func MarkRunning(file *os.File) {
	_ = lock(file, unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Start: runningLock, Len: 1}) // at worst, it waits
}

// lockForWriting returns ErrInUse, or another error if the file system has no locks.
func lockForWriting(file *os.File) error {
	err := lock(file, unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Start: writingLock, Len: 1})
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return ErrInUse
	}
	return err
}

func isHeld(file *os.File, which int64) bool {
	query := unix.Flock_t{Type: unix.F_WRLCK, Start: which, Len: 1}
	return lock(file, unix.F_OFD_GETLK, &query) == nil && query.Type != unix.F_UNLCK
}

func lock(file *os.File, command int, region *unix.Flock_t) error {
	return unix.FcntlFlock(file.Fd(), command, region)
}
