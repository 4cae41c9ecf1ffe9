// Package plugin loads subscribers that were built with -buildmode=plugin.
//
// A plugin is a main package that exports a [subscriber.Factory]:
//
//	func New(argument string) (subscriber.Subscriber, subscriber.Options, error)
//
// Go requires that the plugin and the program be built with cgo, by the same
// toolchain, with the same flags and the same version of every package that they
// share. This package is apart from its parent because importing it makes a
// program link dynamically.
package plugin

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"plugin"
	"strings"

	"github.com/weft/weft/subscriber"
)

// Load registers the subscriber in a plugin under the file's name without its
// extension, and returns that name.
func Load(path string) (name string, err error) {
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("cannot load the plugin: %w", err)
	}
	p, err := plugin.Open(path)
	if err != nil {
		return "", fmt.Errorf("cannot load %s: %w; build it with -buildmode=plugin, and build it and this program with cgo "+
			"and the same Go, flags and module versions", path, err)
	}
	symbol, _ := p.Lookup("New") // nil if there is none
	factory, ok := symbol.(subscriber.Factory)
	if !ok {
		return "", fmt.Errorf("cannot load %s: it must export func New(string) (subscriber.Subscriber, subscriber.Options, error), "+
			"and its New is %T", path, symbol)
	}
	name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return name, subscriber.Register(name, factory)
}

// LoadEnv loads the plugins that the variable WEFT_PLUGINS lists, separated as in PATH.
func LoadEnv() (err error) {
	for _, path := range filepath.SplitList(os.Getenv("WEFT_PLUGINS")) {
		if path != "" {
			_, failure := Load(path)
			err = errors.Join(err, failure)
		}
	}
	return err
}
