package adapter

// The registry is written only while packages are initialised, so reading it takes no lock.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/capture/probe"
	"github.com/weft/weft/internal/format/record"
)

// registry holds adapters in the order of their sources, and within a source in the order of their coming.
type registry []Adapter

var registered registry

// Register adds an adapter. Call it from the init function of the adapter's package.
// It panics if another adapter has the same decoder's source, stream or option.
func Register(a Adapter) {
	if err := registered.add(a); err != nil {
		panic(err)
	}
}

func (r *registry) add(a Adapter) error {
	if a.NewDecoder != nil && r.decoderOf(a.Source) != nil {
		return fmt.Errorf("two adapters decode the records of source %d", a.Source)
	}
	for _, groups := range a.Groups {
		if r.groupsOf(groups.Stream) != nil {
			return fmt.Errorf("two adapters have the stream %s", groups.Stream)
		}
	}
	for _, option := range a.Options {
		if r.option(option.Name) != nil {
			return fmt.Errorf("two adapters have the option --%s", option.Name)
		}
	}
	*r = append(*r, a)
	slices.SortStableFunc(*r, func(a, b Adapter) int { return cmp.Compare(a.Source, b.Source) })
	return nil
}

func (r registry) decoderOf(source record.Source) NewDecoder {
	for i := range r {
		if r[i].Source == source && r[i].NewDecoder != nil {
			return r[i].NewDecoder
		}
	}
	return nil
}

func (r registry) groupsOf(stream string) *Groups {
	for i := range r {
		for _, groups := range r[i].Groups {
			if groups.Stream == stream {
				return groups
			}
		}
	}
	return nil
}

func (r registry) option(name string) *Option {
	for i := range r {
		for _, option := range r[i].Options {
			if option.Name == name {
				return option
			}
		}
	}
	return nil
}

// All returns the adapters, in the order of their sources. The caller must not change them.
func All() []Adapter { return registered }

// DecoderOf returns what decodes a source's records, or nil if this weft does not know the source.
func DecoderOf(source record.Source) NewDecoder { return registered.decoderOf(source) }

// HasMessages reports whether a source's records may tell of messages.
func HasMessages(source record.Source) bool {
	return slices.ContainsFunc(registered, func(a Adapter) bool { return a.Source == source && a.AnnouncesMessages != nil })
}

// AnnouncesMessages reports whether a trace that defines a string may have messages.
func AnnouncesMessages(text []byte) bool {
	for i := range registered {
		if announces := registered[i].AnnouncesMessages; announces != nil && announces(text) {
			return true
		}
	}
	return false
}

// GroupsOf returns the groups of a stream, or nil if no adapter fixes its vocabulary.
func GroupsOf(stream string) *Groups { return registered.groupsOf(stream) }

// AllGroups returns the groups of every stream that has any.
func AllGroups() (all []*Groups) {
	for _, a := range registered {
		all = append(all, a.Groups...)
	}
	return all
}

// AllOptions returns every adapter's options.
func AllOptions() (all []*Option) {
	for _, a := range registered {
		all = append(all, a.Options...)
	}
	return all
}

// NativeParts returns all the code that runs inside traced programs.
func NativeParts() []probe.Part { return registered.nativeParts() }

func (r registry) nativeParts() (all []probe.Part) {
	for _, a := range r {
		if a.Native.Files != nil {
			all = append(all, a.Native)
		}
	}
	return all
}

// Runtimes returns the names of the runtimes that weft traces as they are.
func Runtimes() (names []string) {
	for _, a := range registered {
		if a.Name != "" {
			names = append(names, a.Name)
		}
	}
	return names
}
