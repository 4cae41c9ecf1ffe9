package unwind

// loaderStartSize covers the code at the loader's entry point, which calls the constructors and has no table.
const loaderStartSize = 128

func (img *image) ruleWithoutTable(pc uint64) *rule {
	if img.isLoader && pc-img.elf.Entry < loaderStartSize {
		return &rule{kind: root, function: img.elf.Entry}
	}
	return &noTable
}

func (w *walk) stepWithoutTable(*rule) bool {
	fp, ok := w.get(w.machine.fp)
	if !ok || fp < w.value[w.machine.sp] {
		return false
	}
	link, ok := w.word(fp + wordSize)
	w.known = 0
	w.restore(w.machine.fp, fp)
	w.returnTo(link, fp+2*wordSize)
	return ok
}
