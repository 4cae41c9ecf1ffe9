package threads

const (
	microsecond int64 = 1000
	millisecond       = 1000 * microsecond
	second            = 1000 * millisecond
)

// /proc forgets a thread as it exits, so what it did since the last reading is lost. A young
// thread is therefore read each time that it has aged by a part of its life.
const (
	shortestPace = 5 * millisecond
	steadyPace   = 100 * millisecond
	paceDivisor  = 4
)

// About what the recorder spends on each, with cold caches.
const (
	wakeCost    = 100 * microsecond
	readCost    = 20 * microsecond
	glanceCost  = 5 * microsecond
	listingCost = microsecond / 2 // for each thread
)

// The budget has savings for the start of a program, and earns parts of the program's CPU
// time and of the time that passes.
const (
	mostSavings      = 10 * millisecond
	sampledDivisor   = 1000
	unsampledDivisor = 300 // with no samples to pay for
	wallDivisor      = 5000
)

// budget is the CPU time that may go on readings that can wait.
type budget struct {
	balance  int64
	divisor  int64
	passedTo int64
}

func newBudget(isSampled bool) budget {
	if isSampled {
		return budget{balance: mostSavings, divisor: sampledDivisor}
	}
	return budget{balance: mostSavings, divisor: unsampledDivisor}
}

func (b *budget) earn(cpuTime int64) { b.add(cpuTime / b.divisor) }
func (b *budget) spend(cost int64)   { b.add(-cost) }
func (b *budget) hasFunds() bool     { return b.balance > 0 }

func (b *budget) pass(to int64) {
	b.add((to - b.passedTo) / wallDivisor)
	b.passedTo = to
}

// add forgives large debts, which would put off every reading for long.
func (b *budget) add(amount int64) {
	b.balance = max(min(b.balance+amount, mostSavings), -mostSavings)
}

// pace is the time between the readings of something that is so old.
func (b *budget) pace(age int64) int64 {
	if !b.hasFunds() {
		return steadyPace
	}
	return max(min(age/paceDivisor, steadyPace), shortestPace)
}

// nextLook is when to poll for something that has that pace. It keeps those with different phases from a poll each.
func nextLook(last, pace, now int64) int64 { return max(last+pace, now+pace/2) }

// isDue is true a little early, so that one poll serves what is due at about the same time.
func isDue(last, pace, now int64) bool { return now >= last+pace-pace/paceDivisor }
