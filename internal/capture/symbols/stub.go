package symbols

import (
	"cmp"
	"debug/elf"
)

// stubSections are the parts of the procedure linkage table, through which a module calls others.
var stubSections = []string{".plt", ".plt.sec", ".plt.got"}

// stubName returns a name such as memcpy@plt if pc is in the stub that leads to a function.
func (img *image) stubName(pc uint64) string {
	for _, header := range img.stubs {
		if pc-header.Addr >= header.Size {
			continue
		}
		if symbol := img.stubTarget(header, pc-header.Addr); symbol.Name != "" {
			return readableName(symbol.Name) + "@plt"
		}
	}
	return ""
}

func (img *image) stubTarget(header *elf.Section, offset uint64) elf.Symbol {
	const usualSize = 16
	if img.elf.Machine == elf.EM_X86_64 {
		size := cmp.Or(header.Entsize, usualSize)
		return img.importOfStub(header.Addr + offset - offset%size)
	}
	// On arm64, the stubs follow a header, in the order of their relocations.
	const headerSize, relocationSize, symbolField = 32, 24, 12
	relocations := img.named(".rela.plt").whole()
	count := uint64(len(relocations) / relocationSize)
	isUsual := img.elf.Machine == elf.EM_AARCH64 && header.Size == headerSize+count*usualSize
	if !isUsual || offset < headerSize {
		return elf.Symbol{}
	}
	index := numberAt(relocations, (offset-headerSize)/usualSize*relocationSize+symbolField, 4)
	return img.dynamic.symbol(int(index))
}
