package payload_test

import (
	"fmt"

	"github.com/weft/weft/payload"
)

func ExampleTable() {
	table, place := payload.NewTable(), payload.Payload{Name: "query", File: "mydb/query.go", Line: 12}
	interned, _ := table.Intern(place)
	found, _ := table.Lookup(place.ID())
	fmt.Println(found == interned, found.Payload().Location())
	// Output: true query.go:12
}
