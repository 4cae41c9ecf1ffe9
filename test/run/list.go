package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// test names a test or a subtest. With no name, it stands for the package.
type test struct{ pkg, name string }

// String is also the test's line in a list. Go leaves no spaces in either part.
func (t test) String() string { return t.pkg + " " + t.name }

func writeList(path string, tests []test) error {
	var text strings.Builder
	for _, t := range tests {
		fmt.Fprintln(&text, t)
	}
	return os.WriteFile(path, []byte(text.String()), 0o666)
}

func readList(path string) ([]test, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var tests []test
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		if len(words) != 2 {
			return nil, fmt.Errorf("%s: %q is not a package and a test", path, line)
		}
		tests = append(tests, test{words[0], words[1]})
	}
	return tests, nil
}

func packagesOf(tests []test) []string {
	var packages []string
	for _, t := range tests {
		packages = append(packages, t.pkg)
	}
	slices.Sort(packages)
	return slices.Compact(packages)
}

// patternFor returns the value of -run that selects those of the tests that are in a package.
// `go test` splits it at each | and then at each /, and matches one level of a name with each part.
func patternFor(pkg string, tests []test) string {
	var patterns []string
	for _, t := range tests {
		if t.pkg == pkg {
			patterns = append(patterns, "^"+strings.ReplaceAll(regexp.QuoteMeta(t.name), "/", "$/^")+"$")
		}
	}
	return strings.Join(patterns, "|")
}
