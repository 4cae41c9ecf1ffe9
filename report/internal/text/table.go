package text

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/analysis/lists"
	"github.com/weft/weft/internal/analysis/words"
	"github.com/weft/weft/internal/trace/safetext"
	"github.com/weft/weft/report/model"
)

// printer is the only way to the output, and escapes all that it is given. It
// leaves errors to the writer, which keeps the first.
type printer struct {
	out *bufio.Writer
	top int
	// brief shortens long names, such as those of C++ templates.
	brief bool
	names *words.Names
}

func (p *printer) line(parts ...string) {
	text := strings.Join(parts, "")
	if p.brief {
		text = p.names.In(text)
	}
	fmt.Fprintln(p.out, safetext.Escape(text))
}

const briefName = 60

func (p *printer) name(name string) string {
	if p.brief {
		return p.names.Short(name)
	}
	return name
}

// construct returns the cells under KIND, WHERE and NAME.
func (p *printer) construct(c model.Construct) []string {
	c.Name, c.Caller = p.name(c.Name), p.name(c.Caller)
	return []string{words.Sort(c), c.Location(), c.Title()}
}

// table prints the first rows of a list. Columns of numbers come before the "|" in
// the header, and are set to the right.
func table[T any](p *printer, header string, list []T, cells func(T) []string) {
	shortenedTable(p, header, list, 0, cells)
}

// shortenedTable is [table] for a list that already lacks some rows.
func shortenedTable[T any](p *printer, header string, list []T, leftOut int, cells func(T) []string) {
	numbers, _, _ := strings.Cut(header, "|")
	rows := [][]string{strings.Fields(strings.ReplaceAll(header, "|", " "))}
	for _, entry := range lists.First(list, p.top) {
		rows = append(rows, cells(entry))
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i] = safetext.Escape(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if i < len(strings.Fields(numbers)) {
				fmt.Fprintf(&line, "  %*s", widths[i], cell)
			} else {
				fmt.Fprintf(&line, "  %-*s", widths[i], cell)
			}
		}
		fmt.Fprintln(p.out, strings.TrimRight(line.String(), " "))
	}
	p.more(leftOut + len(list) - (len(rows) - 1))
}

func (p *printer) more(left int) {
	if left > 0 {
		p.line("and ", strconv.Itoa(left), " more; --top 0 shows all")
	}
}

func number[N int | uint64](n N) string { return fmt.Sprint(n) }
