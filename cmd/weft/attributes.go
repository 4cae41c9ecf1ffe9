package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/report"
)

// attributeFlags split and narrow a report by the attributes of its spans.
type attributeFlags struct{ by, where []string }

func (f *attributeFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&f.by, "by", nil, "split each row of spans by the attribute `KEY`; may be repeated")
	flags.StringArrayVar(&f.where, "where", nil, "include only the spans that have `KEY=VALUE`, in which * matches any text; may be repeated")
}

func (f *attributeFlags) check() error {
	if slices.Contains(f.by, "") {
		return errors.New("--by takes the key of an attribute, such as http.route")
	}
	for _, condition := range f.where {
		if key, _, hasValue := strings.Cut(condition, "="); key == "" || !hasValue {
			return fmt.Errorf("--where takes KEY=VALUE, such as tenant=acme or 'error=*', not %q", condition)
		}
	}
	return nil
}

func (f *attributeFlags) options() (options []report.Option) {
	for _, key := range f.by {
		options = append(options, report.By(key))
	}
	for _, condition := range f.where {
		key, value, _ := strings.Cut(condition, "=")
		options = append(options, report.Where(key, value))
	}
	return options
}
