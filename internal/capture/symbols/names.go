package symbols

import (
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// sourceName turns the symbol of a construct's function into the name that the programmer wrote.
func sourceName(symbol string) string {
	symbol = withoutSuffix(symbol)
	if module, procedure, isFortran := strings.Cut(symbol, "_MOD_"); isFortran && strings.HasPrefix(module, "__") {
		return module[2:] + "::" + procedure
	}
	return demangle.Filter(symbol, demangle.NoParams, demangle.MaxLength(12))
}

// withoutSuffix returns the parent of an outlined body or a clone. Compilers name those with a
// suffix: main._omp_fn.0, main.omp_outlined, f.constprop.1, f.cold.
// clang's tasks have only the suffix, and so no name.
func withoutSuffix(symbol string) string {
	if parent, _, _ := strings.Cut(symbol, "."); !strings.Contains(parent, "<") {
		return parent
	}
	return symbol
}

// isOutlined reports whether a symbol is that of the body of an OpenMP construct.
func isOutlined(symbol string) bool {
	return strings.Contains(symbol, "._omp_") || strings.Contains(symbol, ".omp_")
}

// How Fortran's compilers name a module's procedure. The groups are the module and the procedure.
var moduleProcedures = []struct {
	marker  string // saves trying the pattern on most symbols
	pattern *regexp.Regexp
}{
	{"_MOD_", regexp.MustCompile(`^__(\w+?)(?:\.\w+)?_MOD_(\w+)`)},  // gfortran, with any submodule
	{"_QM", regexp.MustCompile(`^_QM([a-z0-9_]+)\w*P([a-z0-9_]+)`)}, // flang
	{"_mp_", regexp.MustCompile(`^([a-z]\w*?)_mp_(\w+)_(?:$|\.)`)},  // Intel's
}

// readableName is what a sample calls the function of a symbol. Overloads, clones and outlined
// bodies have the name of their function, and their lines tell them apart. A template's
// instances keep their arguments, as far as there is room.
func readableName(symbol string) string {
	symbol, _, _ = strings.Cut(symbol, "@") // a version
	for _, compiler := range moduleProcedures {
		if !strings.Contains(symbol, compiler.marker) {
			continue
		}
		if parts := compiler.pattern.FindStringSubmatch(symbol); parts != nil {
			return parts[1] + "::" + parts[2]
		}
	}
	// The whole symbol is tried first, since Rust's have dots of their own.
	for _, mangled := range []string{symbol, withoutSuffix(symbol)} {
		if name, err := demangle.ToString(mangled, demangle.NoParams, demangle.NoEnclosingParams, demangle.MaxLength(maxDemangledBits)); err == nil {
			return tidy(name)
		}
	}
	return tidy(withoutSuffix(symbol))
}

// noise is what compilers and libraries add to a name, and a programmer never writes.
var noise = strings.NewReplacer(
	"(anonymous namespace)::", "", "[abi:cxx11]", "", "std::__cxx11::", "std::", "std::__1::", "std::", "> >", ">>",
	// gcc's debug information spells these in its own way.
	"long long unsigned int", "unsigned long long", "long long int", "long long", "long unsigned int", "unsigned long",
	"long int", "long", "short unsigned int", "unsigned short", "short int", "short",
)

const (
	// readableLength is the length beyond which a name loses its innermost template arguments.
	readableLength = 100
	// maxDemangledBits bounds a name before it is tidied, as a power of two.
	maxDemangledBits = 14
	// maxName is the length at which any name is truncated.
	maxName = 1 << 10
)

func tidy(name string) string {
	const maxDepth = 4
	name = name[:min(len(name), 1<<maxDemangledBits)]
	name = strings.ReplaceAll(noise.Replace(name), "> >", ">>") // one pass leaves every other gap
	name = withoutDefaults(name)
	name = strings.ReplaceAll(name, "std::basic_string<char>", "std::string")
	for depth := maxDepth; depth >= 0 && len(name) > readableLength; depth-- {
		name = elideArguments(name, depth)
	}
	return strings.Clone(name[:min(len(name), maxName)])
}

// defaultArguments start the template arguments that the C++ library nearly always fills in.
var defaultArguments = []string{", std::allocator<", ", std::char_traits<", ", std::default_delete<"}

func withoutDefaults(name string) string {
	for _, start := range defaultArguments {
		for {
			before, rest, found := strings.Cut(name, start)
			end := closingBracket(rest)
			if !found || end < 0 {
				break
			}
			name = before + rest[end+1:]
		}
	}
	return name
}

// closingBracket returns the index of the first > that closes nothing in text, or -1.
func closingBracket(text string) int {
	level := 0
	for i := range len(text) {
		switch {
		case text[i] == '<':
			level++
		case text[i] == '>' && level == 0:
			return i
		case text[i] == '>':
			level--
		}
	}
	return -1
}

// elideArguments puts dots for the template arguments that are within so many others.
func elideArguments(name string, depth int) string {
	var short strings.Builder
	level := 0
	for i := 0; i < len(name); {
		token := name[i : i+tokenLength(name[i:])]
		i += len(token)
		if token == ">" {
			level = max(level-1, 0)
		}
		if level <= depth {
			short.WriteString(token)
		}
		if token == "<" {
			if level == depth {
				short.WriteString("...")
			}
			level++
		}
	}
	return short.String()
}

// tokenLength is 1, unless text starts with an operator whose signs would pass for brackets.
func tokenLength(text string) int {
	if signs, isOperator := strings.CutPrefix(text, "operator"); isOperator {
		for _, operator := range []string{"<=>", "<<", ">>", "->", "<", ">"} {
			if strings.HasPrefix(signs, operator) {
				return len("operator") + len(operator)
			}
		}
	}
	if strings.HasPrefix(text, "->") {
		return len("->")
	}
	return 1
}
