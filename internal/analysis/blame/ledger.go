// Package blame charges the time that threads wait to the code that makes them: a
// lock's holder, or whatever runs while the others have nothing to do.
package blame

import (
	"cmp"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/losses"
	"github.com/weft/weft/internal/analysis/rows"
	"github.com/weft/weft/internal/analysis/series"
	"github.com/weft/weft/report/model"
	"github.com/weft/weft/stream"
)

// Key says whom a charge is against, and why. See [model.Blame].
type Key struct {
	Cause     string
	Row, Next *rows.Row
}

// Side returns, for the causes of code that has no span, on which side of the construct that is.
func Side(cause string) string {
	switch cause {
	case model.CauseBetween:
		return "after"
	case model.CauseBefore, model.CauseStartup:
		return "before"
	default:
		return ""
	}
}

// Charge is for how long some code ran while others waited, their time added up, and the
// wall time that this cost.
type Charge struct{ Ran, Waited, Cost time.Duration }

// Alone returns the charge for code that ran while so many other threads could have shared it.
func Alone(ran time.Duration, others int) Charge {
	waited := ran * time.Duration(others)
	return Charge{Ran: ran, Waited: waited, Cost: waited / time.Duration(others+1)}
}

// Add adds another charge to c.
func (c *Charge) Add(other Charge) {
	c.Ran += other.Ran
	c.Waited += other.Waited
	c.Cost += other.Cost
}

// Shorten takes away a part of it.
func (c *Charge) Shorten(part, whole time.Duration) {
	c.Ran -= series.Part(c.Ran, part, whole)
	c.Waited -= series.Part(c.Waited, part, whole)
	c.Cost -= series.Part(c.Cost, part, whole)
}

// Account is the charges against one key.
type Account struct {
	Key
	Charge
	// During, if its owner adds to it, is when the code ran. It is not merged.
	During series.Series
	// When, if its owner adds to it, is on which occasions it did.
	When losses.When
	// Unseen says that the code ran outside any team, in a process of whose threads only the spans are known.
	Unseen bool

	longestWait time.Duration
	waiter      *rows.Row // where that was
	// main is the process in which the code ran longest, if that has been noted.
	main      *stream.Process
	ranInMain time.Duration
}

func (a *Account) noteWait(waiter *rows.Row, waited time.Duration) {
	if waited > a.longestWait {
		a.longestWait, a.waiter = waited, waiter
	}
}

// Ledger holds accounts. The zero value is empty.
type Ledger struct {
	byKey map[Key]*Account
	all   []*Account
	last  *Account // saves most look-ups
}

// Account returns the account of a key.
func (l *Ledger) Account(key Key) *Account {
	if a := l.last; a == nil || a.Row != key.Row || a.Next != key.Next || a.Cause != key.Cause {
		l.last = l.lookUp(key)
	}
	return l.last
}

func (l *Ledger) lookUp(key Key) *Account {
	if known := l.byKey[key]; known != nil {
		return known
	}
	if l.byKey == nil {
		l.byKey = make(map[Key]*Account)
	}
	a := &Account{Key: key}
	l.byKey[key] = a
	l.all = append(l.all, a)
	return a
}

// Accounts returns the accounts in the order in which they were opened.
func (l *Ledger) Accounts() []*Account { return l.all }

// Add adds the accounts of a ledger that has the same rows.
func (l *Ledger) Add(other *Ledger) { l.Merge(other, func(row *rows.Row) *rows.Row { return row }) }

// Merge adds the accounts of a ledger whose rows have been merged.
func (l *Ledger) Merge(other *Ledger, merged func(*rows.Row) *rows.Row) {
	for _, theirs := range other.all {
		ours := l.Account(Key{theirs.Cause, merged(theirs.Row), merged(theirs.Next)})
		ours.Add(theirs.Charge)
		ours.When.Merge(theirs.When)
		ours.Unseen = ours.Unseen || theirs.Unseen
		if theirs.ranInMain > ours.ranInMain {
			ours.main, ours.ranInMain = theirs.main, theirs.ranInMain
		}
		ours.noteWait(merged(theirs.waiter), theirs.longestWait)
	}
}

// SetProcess notes that all charges so far are of one process.
func (l *Ledger) SetProcess(of *stream.Process) {
	for _, a := range l.all {
		a.main, a.ranInMain = of, a.Ran
	}
}

// MainProcess returns the process in which the code of an entry of [Ledger.Result] ran longest, or nil.
func (l *Ledger) MainProcess(of model.Blame) (_ *stream.Process, ran time.Duration) {
	for _, a := range l.all {
		if a.Cause == of.Cause && a.Ran == of.Ran && a.Row.Construct() == of.Construct {
			return a.main, a.ranInMain
		}
	}
	return nil, 0
}

// Result returns the selected accounts, by cost. That is averaged over the processes that ran at a time, and is at most the window.
func (l *Ledger) Result(processes float64, window time.Duration) []model.Blame {
	all := []model.Blame{}
	for _, a := range l.all {
		if a.Waited <= 0 || !a.Row.Selected {
			continue
		}
		b := model.Blame{Construct: a.Row.Construct(), Cause: a.Cause, Ran: a.Ran, Waited: a.Waited, Unseen: a.Unseen}
		b.Cost = min(time.Duration(float64(a.Cost)/processes), window)
		if other := cmp.Or(a.Next, a.waiter); other != nil {
			b.Other = new(other.Construct())
		}
		all = append(all, b)
	}
	lists.SortBy(all, func(b model.Blame) time.Duration { return b.Cost })
	return all
}
