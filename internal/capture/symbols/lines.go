package symbols

// HasLines reports whether there is debug information for a module, in it or in a file of its own.
func HasLines(path string) (found bool) {
	var r Resolver
	defer r.Close()
	r.resolve(&Module{path: path}, 0, func(img *image, _ uint64) Place {
		found = img.debug != nil
		return Place{}
	})
	return found
}
