package goprobe

import (
	"testing"

	"github.com/weft/weft/metadata"
)

func BenchmarkKey(b *testing.B) {
	name := []byte("route")
	b.Run("remembered", func(b *testing.B) {
		var d AttrDecoder
		for b.Loop() {
			d.key(name)
		}
	})
	b.Run("looked up", func(b *testing.B) {
		for b.Loop() {
			metadata.NewKey(string(name))
		}
	})
}

func BenchmarkDecodeAttrs(b *testing.B) {
	attrs := []metadata.Attr{metadata.NewKey("route").String("/items"), metadata.NewKey("n").Int(1000)}
	blob := appendAttrs(nil, attrs, 1024)
	var d AttrDecoder
	for b.Loop() {
		attrs = d.Decode(attrs[:0], blob)
	}
}
