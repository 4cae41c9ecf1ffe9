package report

// By splits each entry of a result's Spans by the value of an attribute, which a span may get at its
// begin or its end. It may be given for several keys. Past 100 values of a construct, the rest share an entry.
func By(key string) Option { return func(o *options) { o.analysis.Query.AddBy(key) } }

// Where keeps in a result's Spans only those that have an attribute with some value, in which * stands
// for any text. Its trees keep those, and what ran under them. A span must have one of the values
// that are given for each key.
func Where(key, value string) Option {
	return func(o *options) { o.analysis.Query.AddWhere(key, value) }
}
