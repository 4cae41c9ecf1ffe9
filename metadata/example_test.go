package metadata_test

import (
	"fmt"

	"github.com/weft/weft/metadata"
)

func ExampleSet_Get() {
	rows, table := metadata.NewKey("rows"), metadata.NewKey("table")
	attrs := metadata.Set{rows.Int(3), table.String("users")}
	fmt.Println(attrs.Get(rows).Int())
	fmt.Println(attrs.Get(table).Int())
	// Output:
	// 3 true
	// 0 false
}

func ExampleStrings() {
	strings := metadata.NewStrings()
	id, _ := strings.Intern("kernel")
	fmt.Println(strings.Lookup(id))
	// Output: kernel true
}
