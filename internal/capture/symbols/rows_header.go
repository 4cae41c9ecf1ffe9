package symbols

import (
	"path"
	"slices"
)

// lineHeader is the start of a line table. Its lists of folders and files stay in the table.
type lineHeader struct {
	encoding
	instructionSize, firstSpecial uint8
	advances                      [256]advance
	operands                      []byte // how many each standard operation has
	folders, program              uint64 // offsets in the table
}

func (t *lineTable) decodeHeader() bool {
	c := cursor{data: t.bytes()}
	_, t.offsetSize = c.length()
	t.version = c.fixed(2)
	if t.version >= 5 {
		c.take(2) // the sizes of an address and of a segment selector
	}
	length := c.fixed(t.offsetSize)
	t.program = c.at + length
	t.instructionSize = c.byte()
	if t.version >= 4 {
		c.byte() // operations in an instruction
	}
	c.byte() // whether rows start as statements
	lineBase := int8(c.byte())
	lineRange := c.byte()
	t.firstSpecial = c.byte()
	t.operands = slices.Clone(c.take(uint64(t.firstSpecial) - 1))
	t.folders = c.at
	isKnownVersion := t.version >= 2 && t.version <= 5
	if !isKnownVersion || c.failed() || lineRange == 0 {
		return false
	}
	t.advances = specialAdvances(t.instructionSize, lineBase, lineRange)
	return true
}

// pathOf returns "" if there is no such file.
func (t *lineTable) pathOf(file uint64) string {
	find := t.listedFile
	if t.version < 5 {
		find = t.oldListedFile
	}
	folder, name := find(file)
	if name == "" {
		return ""
	}
	if !path.IsAbs(name) {
		name = path.Join(folder, name)
	}
	return fullPath(t.compiledIn(), name)
}

func (t *lineTable) compiledIn() string { return t.unit.textOf(&t.unit.top, fieldFolder) }

func fullPath(folder, name string) string {
	if !path.IsAbs(name) && path.IsAbs(folder) {
		return path.Join(folder, name)
	}
	return path.Clean(name)
}

// oldListedFile is for versions before 5, where both lists count from 1 and end in an empty name.
func (t *lineTable) oldListedFile(file uint64) (folder, name string) {
	c := cursor{t.bytes(), t.folders}
	folders := [][]byte{nil}
	for next := c.text(); len(next) > 0; next = c.text() {
		folders = append(folders, next)
	}
	for number := uint64(1); number <= file; number++ {
		listed, in := c.text(), c.unsigned()
		if len(listed) == 0 || in >= uint64(len(folders)) {
			break
		}
		if number == file {
			return path.Join(relativeTo(t.compiledIn(), folders[in]), string(folders[in])), string(listed)
		}
		c.unsigned() // its time
		c.unsigned() // its size
	}
	return "", ""
}

// relativeTo returns what goes in front of folder.
func relativeTo(base string, folder []byte) string {
	if len(folder) > 0 && folder[0] == '/' {
		return ""
	}
	return base
}

func (t *lineTable) listedFile(file uint64) (folder, name string) {
	c := cursor{t.bytes(), t.folders}
	t.readList(&c, 0)
	listed := t.readList(&c, file)
	c.at = t.folders
	in := t.readList(&c, listed.folder)
	return t.unit.text(in.path, c.data), t.unit.text(listed.path, c.data)
}

// listItem is a folder or a file.
type listItem struct {
	path   value
	folder uint64
}

// readList passes over a list of folders or files, and returns one item, which is empty if the list is damaged.
func (t *lineTable) readList(c *cursor, wanted uint64) (item listItem) {
	const columnPath, columnFolder = 1, 2
	type column struct {
		meaning uint64
		form    form
	}
	columns := make([]column, c.byte())
	for i := range columns {
		columns[i] = column{c.unsigned(), form(c.unsigned())}
	}
	count := c.unsigned()
	if count > uint64(len(c.data)) {
		c.fail()
	}
	for i := uint64(0); i < count && !c.failed(); i++ {
		for _, column := range columns {
			switch v := c.value(column.form, t.encoding); {
			case i == wanted && column.meaning == columnPath:
				item.path = v
			case i == wanted && column.meaning == columnFolder:
				item.folder = v.number
			}
		}
	}
	if c.failed() {
		return listItem{}
	}
	return item
}
