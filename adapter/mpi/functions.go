package mpi

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const functionPrefix = "MPI_"

//go:embed probe/entries.h
var entriesHeader string

// functions returns the names of those that are traced. It expands the table as far as names need.
var functions = sync.OnceValue(func() []string {
	definition := regexp.MustCompile(`(?m)^#define (\w+)\((.*?)\)(.*)$`)
	use := regexp.MustCompile(`(\w+)\((.*?)\)`)
	word := regexp.MustCompile(`\w+`)

	type macro struct {
		parameters []string
		body       string
	}
	macros := make(map[string]macro)
	for _, m := range definition.FindAllStringSubmatch(strings.ReplaceAll(entriesHeader, "\\\n", ""), -1) {
		macros[m[1]] = macro{strings.Split(m[2], ", "), m[3]}
	}
	var names []string
	var expand func(text string)
	expand = func(text string) {
		for _, used := range use.FindAllStringSubmatch(text, -1) {
			arguments := strings.Split(used[2], ", ")
			m, isMacro := macros[used[1]]
			if !isMacro {
				names = append(names, functionPrefix+arguments[0])
				continue
			}
			body := word.ReplaceAllStringFunc(m.body, func(w string) string {
				if i := slices.Index(m.parameters, w); i >= 0 {
					return arguments[i]
				}
				return w
			})
			expand(strings.ReplaceAll(body, "##", ""))
		}
	}
	expand("MPI_ENTRIES(X)")
	return names
})
