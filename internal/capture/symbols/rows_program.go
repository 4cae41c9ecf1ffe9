package symbols

// lineMachine runs a line table's program, as in DWARF 5, section 6.2.
type lineMachine struct {
	cursor
	*lineHeader
	row
}

// The operations that change a row, and the commonest of those that are passed over.
const (
	lineExtended        = 0
	lineCopy            = 1
	lineAdvancePC       = 2
	lineAdvanceLine     = 3
	lineSetFile         = 4
	lineSetColumn       = 5
	lineNegateStatement = 6
	lineConstAddPC      = 8
	lineFixedAdvancePC  = 9

	lineEndSequence = 1 // extended
	lineSetAddress  = 2 // extended
)

// advance is what a special operation adds to a row.
type advance struct {
	address uint16
	line    int16
}

// specialAdvances saves a division for each row.
func specialAdvances(instructionSize uint8, lineBase int8, lineRange uint8) (advances [256]advance) {
	for i := range advances {
		advances[i] = advance{uint16(i/int(lineRange)) * uint16(instructionSize), int16(lineBase) + int16(i%int(lineRange))}
	}
	return advances
}

// nextRow reports whether the sequence has another. If not, the address is that of its end.
func (m *lineMachine) nextRow() bool { return m.run(1) }

// run goes on by so many rows, and reports whether the sequence had them. The operations that
// make up most of a table take one byte or two, and are decoded without the cursor.
func (m *lineMachine) run(rows int) bool {
	data, at := m.data, m.at
	for rows > 0 {
		if at >= uint64(len(data)) {
			m.fail()
			return false
		}
		operation := data[at]
		at++
		switch {
		case operation >= m.firstSpecial:
			by := m.advances[operation-m.firstSpecial]
			m.address += uint64(by.address)
			m.line += uint32(by.line)
			rows--
		case operation == lineSetColumn && at < uint64(len(data)) && data[at] < 0x80:
			at++
		case operation == lineNegateStatement:
		case operation == lineCopy:
			rows--
		default:
			m.at = at
			if hasEnded := m.execute(operation); hasEnded {
				return false
			}
			at = m.at
		}
	}
	m.at = at
	return true
}

// execute does an operation that puts out no row, and reports whether it ends the sequence.
func (m *lineMachine) execute(operation byte) bool {
	switch operation {
	case lineAdvancePC:
		m.address += m.unsigned() * uint64(m.instructionSize)
	case lineAdvanceLine:
		m.line += uint32(m.signed())
	case lineSetFile:
		m.file = uint32(m.unsigned())
	case lineConstAddPC:
		m.address += uint64(m.advances[255-m.firstSpecial].address)
	case lineFixedAdvancePC:
		m.address += m.fixed(2)
	case lineExtended:
		extended := cursor{data: m.take(m.unsigned())}
		kind := extended.byte()
		if kind == lineSetAddress {
			m.address = extended.fixed(addressSize)
		}
		return kind == lineEndSequence
	default:
		for range m.operands[operation-1] {
			m.unsigned()
		}
	}
	return false
}

// nextAddress goes on to the first row that has another address, and reports whether there is one.
func (m *lineMachine) nextAddress() bool {
	for last := m.address; m.address == last; {
		if !m.nextRow() {
			return false
		}
	}
	return true
}
