// Package blame charges the time that threads wait to the code that makes them: a
// lock's holder, or whatever runs while the others have nothing to do.
package blame

import (
	"cmp"
	"time"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/spans"
	"github.com/weft/weft/report/model"
)

// Key says whom a charge is against, and why. See [model.Blame].
type Key struct {
	Cause     string
	Row, Next *spans.Row
}

// Account is the charges against one key.
type Account struct {
	Key
	Ran, Waited, Cost time.Duration

	waiter  *spans.Row // where the longest wait was
	longest time.Duration
}

// Ledger holds accounts. The zero value is empty.
type Ledger struct {
	byKey map[Key]*Account
	all   []*Account
}

// Account returns the account of a key.
func (l *Ledger) Account(key Key) *Account {
	a := l.byKey[key]
	if a == nil {
		if l.byKey == nil {
			l.byKey = make(map[Key]*Account)
		}
		a = &Account{Key: key}
		l.byKey[key], l.all = a, append(l.all, a)
	}
	return a
}

// Accounts returns the accounts in the order in which they were opened.
func (l *Ledger) Accounts() []*Account { return l.all }

// Alone charges for code that ran while so many other threads could have shared it.
func (a *Account) Alone(ran time.Duration, others int) {
	waited := ran * time.Duration(others)
	a.Ran, a.Waited, a.Cost = a.Ran+ran, a.Waited+waited, a.Cost+waited/time.Duration(others+1)
}

// Merge returns the selected accounts of the ledgers, by cost.
func Merge(ledgers ...*Ledger) []model.Blame {
	var sum Ledger
	for _, l := range ledgers {
		for _, a := range l.all {
			into := sum.Account(a.Key)
			into.Ran, into.Waited, into.Cost = into.Ran+a.Ran, into.Waited+a.Waited, into.Cost+a.Cost
			if a.longest > into.longest {
				into.waiter, into.longest = a.waiter, a.longest
			}
		}
	}
	all := []model.Blame{}
	for _, a := range sum.all {
		if a.Waited <= 0 || !a.Row.Selected {
			continue
		}
		b := model.Blame{Construct: a.Row.Construct, Cause: a.Cause, Ran: a.Ran, Waited: a.Waited, Cost: a.Cost}
		if other := cmp.Or(a.Next, a.waiter); other != nil {
			b.Other = new(other.Construct)
		}
		all = append(all, b)
	}
	lists.SortBy(all, func(b model.Blame) time.Duration { return b.Cost })
	return all
}
