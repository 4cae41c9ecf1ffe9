package perf

// Room is what the locked memory that a recorder got is enough for. Sizes are bytes.
type Room struct {
	Locked, Wanted     int
	Stack, WantedStack int  // the copy that each sample has
	IsBlind            bool // see [Events.IsBlind]
}

func (p plan) room(c Config, h host) Room {
	best, _ := newPlan(c, h, mostMemory)
	return Room{
		Locked: p.locked(h), Wanted: best.locked(h),
		Stack: p.own.stack, WantedStack: best.own.stack,
	}
}
