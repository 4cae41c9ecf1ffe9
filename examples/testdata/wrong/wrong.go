// Command wrong is a plugin whose New has the wrong type.
package main

// New is no subscriber.Factory.
func New() int { return 0 }

func main() {}
