package subscriber

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/stream"
)

// Factory makes a subscriber that was chosen by name. argument is what followed
// the name and an equals sign, if anything did. A subscriber that has results to
// write at the end implements [io.Closer].
type Factory = func(argument string) (Subscriber, Options, error)

var named = struct {
	sync.Mutex
	factories map[string]Factory
}{factories: make(map[string]Factory)}

// Register makes a subscriber available under a name, in the whole process. It
// fails if the name is taken, is empty, or holds a comma, an equals sign or a space.
func Register(name string, factory Factory) error {
	if name == "" || strings.ContainsAny(name, ",= \t") {
		return fmt.Errorf("%q cannot name a subscriber: use no commas, equals signs or spaces", name)
	}
	if factory == nil {
		return fmt.Errorf("subscriber %q has no factory", name)
	}
	named.Lock()
	defer named.Unlock()
	if named.factories[name] != nil {
		return fmt.Errorf("a subscriber called %q is already registered", name)
	}
	named.factories[name] = factory
	return nil
}

func lookup(name string) (Factory, error) {
	named.Lock()
	defer named.Unlock()
	if factory := named.factories[name]; factory != nil {
		return factory, nil
	}
	return nil, fmt.Errorf("no subscriber is called %q; this program has %q", name, slices.Sorted(maps.Keys(named.factories)))
}

// AttachNamed attaches the registered subscribers in a list such as
// "counter,profiler=out.txt". If any cannot be made, none stays attached.
//
// stop detaches them, closes those that implement [io.Closer], and returns what
// went wrong in any, a panic included.
func AttachNamed(r *stream.Registry, list string) (stop func() error, err error) {
	var stops []func() error
	stop = sync.OnceValue(func() (err error) {
		for _, stopOne := range stops {
			err = errors.Join(err, stopOne())
		}
		return err
	})
	for entry := range strings.SplitSeq(list, ",") {
		name, argument, _ := strings.Cut(entry, "=")
		if strings.TrimSpace(entry) == "" {
			continue
		}
		stopOne, err := attachNamed(r, strings.TrimSpace(name), strings.TrimSpace(argument))
		if err != nil {
			return nil, errors.Join(err, stop())
		}
		stops = append(stops, stopOne)
	}
	return stop, nil
}

func attachNamed(r *stream.Registry, name, argument string) (stop func() error, err error) {
	factory, err := lookup(name)
	if err != nil {
		return nil, err
	}
	s, options, err := factory(argument)
	if err != nil {
		return nil, fmt.Errorf("subscriber %q: %w", name, err)
	}
	subscription := Attach(r, s, options)
	return func() error {
		subscription.Detach()
		if closer, ok := s.(io.Closer); ok {
			return errors.Join(subscription.Err(), closer.Close())
		}
		return subscription.Err()
	}, nil
}
