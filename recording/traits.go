package recording

import (
	"github.com/weft/weft/internal/trace/traits"
	"github.com/weft/weft/stream"
)

func init() {
	plays := func(role traits.Role) traits.Kind {
		return traits.Kind{InstantRole: role, InstantType: stream.Diagnostics}
	}
	traits.Declare(Stream, traits.Runtime{Kinds: map[stream.Kind]traits.Kind{
		Lost: plays(traits.Loss), Damage: plays(traits.Loss), SwitchOff: plays(traits.Loss),
		Stall: plays(traits.Stall), Resume: plays(traits.Resume),
	}})
}
