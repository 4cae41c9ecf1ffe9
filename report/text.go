package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/weft/weft/payload"
)

// WriteText writes the report for a terminal, with at most top rows, or all of
// them if top is 0. Control characters from the traced program are escaped.
func (r *Result) WriteText(w io.Writer, top int) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s wall time, %d notifications, %d lost\n", duration(r.Wall), r.Notifications, r.Lost)
	if r.Stalled > 0 {
		fmt.Fprintf(out, "note: threads waited %s for the recorder; a larger --buffer would shorten that\n", duration(r.Stalled))
	}
	if len(r.Only) > 0 {
		fmt.Fprintln(out, "note: recorded only", escape(strings.Join(r.Only, ", ")))
	}
	if len(r.Exclude) > 0 {
		fmt.Fprintln(out, "note: recorded without", escape(strings.Join(r.Exclude, ", ")))
	}
	for _, note := range r.Notes {
		fmt.Fprintln(out, "note:", escape(note))
	}
	shown := r.Spans
	if top > 0 && top < len(shown) {
		shown = shown[:top]
	}
	if len(shown) > 0 {
		fmt.Fprintln(out)
		writeTable(out, shown)
	}
	if len(shown) < len(r.Spans) {
		fmt.Fprintf(out, "and %d more rows; --top 0 shows all\n", len(r.Spans)-len(shown))
	}
	if slices.ContainsFunc(r.Spans, func(s Span) bool { return s.Truncated > 0 }) {
		fmt.Fprintln(out, "\n* includes truncated spans: the program ended inside them, or events are missing")
	}
	return out.Flush()
}

// writeTable leaves errors to out, which keeps the first.
func writeTable(out *bufio.Writer, rows []Span) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	const format = "%9s\t%9s\t%8s\t%9s\t%9s\t%5s\t%s\t%s\t%s\n"
	fmt.Fprintf(table, format, "SELF", "TOTAL", "COUNT", "MEDIAN", "MAX", "IMBAL", "KIND", "WHERE", "NAME")
	for _, s := range rows {
		count, imbalance := strconv.FormatUint(s.Count, 10), ""
		if s.Truncated > 0 {
			count = "*" + count
		}
		if s.Imbalance != nil {
			imbalance = fmt.Sprintf("%.0f%%", 100**s.Imbalance)
		}
		where := payload.Payload{File: s.File, Line: s.Line, Module: s.Module, Address: s.Offset}.Location()
		fmt.Fprintf(table, format, duration(s.Self), duration(s.Total), count, duration(s.P50), duration(s.Max),
			imbalance, escape(s.Stream+"/"+s.Kind), escape(where), escape(s.Name))
	}
	_ = table.Flush()
}

func escape(text string) string {
	quoted := strconv.QuoteToGraphic(text)
	return quoted[1 : len(quoted)-1]
}

// duration keeps three digits.
func duration(d time.Duration) string {
	value, unit := float64(d), "ns"
	for _, larger := range []string{"us", "ms", "s"} {
		if value < 1000 {
			break
		}
		value, unit = value/1000, larger
	}
	decimals := 0
	if unit != "ns" && value < 10 {
		decimals = 2
	} else if unit != "ns" && value < 100 {
		decimals = 1
	}
	return fmt.Sprintf("%.*f %s", decimals, value, unit)
}
