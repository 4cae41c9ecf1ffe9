package symbols

// form is how a value is encoded. The numbers are those of DWARF 5, section 7.5.6.
type form uint16

const (
	formAddr          form = 0x01
	formBlock2        form = 0x03
	formBlock4        form = 0x04
	formData2         form = 0x05
	formData4         form = 0x06
	formData8         form = 0x07
	formString        form = 0x08
	formBlock         form = 0x09
	formBlock1        form = 0x0a
	formData1         form = 0x0b
	formFlag          form = 0x0c
	formSdata         form = 0x0d
	formStrp          form = 0x0e
	formUdata         form = 0x0f
	formRefAddr       form = 0x10
	formRef1          form = 0x11
	formRef2          form = 0x12
	formRef4          form = 0x13
	formRef8          form = 0x14
	formRefUdata      form = 0x15
	formIndirect      form = 0x16
	formSecOffset     form = 0x17
	formExprloc       form = 0x18
	formFlagPresent   form = 0x19
	formStrx          form = 0x1a
	formAddrx         form = 0x1b
	formRefSup4       form = 0x1c
	formStrpSup       form = 0x1d
	formData16        form = 0x1e
	formLineStrp      form = 0x1f
	formRefSig8       form = 0x20
	formImplicitConst form = 0x21
	formLoclistx      form = 0x22
	formRnglistx      form = 0x23
	formRefSup8       form = 0x24
	formStrx1         form = 0x25
	formStrx2         form = 0x26
	formStrx3         form = 0x27
	formStrx4         form = 0x28
	formAddrx1        form = 0x29
	formAddrx2        form = 0x2a
	formAddrx3        form = 0x2b
	formAddrx4        form = 0x2c

	// dwz moves what several files have in common to another, and refers to it by these.
	formRefAlt  form = 0x1f20
	formStrpAlt form = 0x1f21
)

// value is an attribute's. Forms that differ only in size are given as one of them, and a
// string that is in place as its offset. The zero value stands for an attribute that is absent.
type value struct {
	form   form
	number uint64
}

// reference is a value that stands for an entry.
type reference = value

// encoding is what the sizes of a unit's values depend on.
type encoding struct{ version, offsetSize uint64 }

// addressSize is that of all machines on which weft records.
const addressSize = 8

// value fails on a form that it does not know, since that has no known size.
func (c *cursor) value(f form, in encoding) value {
	switch f {
	case formData1, formFlag:
		return value{formUdata, uint64(c.byte())}
	case formData2:
		return value{formUdata, c.fixed(2)}
	case formData4:
		return value{formUdata, c.fixed(4)}
	case formData8:
		return value{formUdata, c.fixed(8)}
	case formSdata:
		return value{formUdata, uint64(c.signed())}
	case formFlagPresent:
		return value{formUdata, 1}
	case formUdata, formRefUdata, formStrx, formAddrx, formLoclistx, formRnglistx:
		return value{f, c.unsigned()}
	case formAddr, formRefSig8:
		return value{f, c.fixed(8)}
	case formStrp, formLineStrp, formSecOffset, formRefAlt, formStrpAlt:
		return value{f, c.fixed(in.offsetSize)}
	case formStrpSup:
		return value{formStrpAlt, c.fixed(in.offsetSize)}
	case formRefSup4:
		return value{formRefAlt, c.fixed(4)}
	case formRefSup8:
		return value{formRefAlt, c.fixed(8)}
	case formRefAddr:
		if in.version == 2 {
			return value{f, c.fixed(addressSize)}
		}
		return value{f, c.fixed(in.offsetSize)}
	case formRef1, formRef2, formRef4, formRef8:
		return value{formRefUdata, c.fixed(1 << (f - formRef1))}
	case formStrx1, formStrx2, formStrx3, formStrx4:
		return value{formStrx, c.fixed(uint64(f-formStrx1) + 1)}
	case formAddrx1, formAddrx2, formAddrx3, formAddrx4:
		return value{formAddrx, c.fixed(uint64(f-formAddrx1) + 1)}
	case formString:
		start := c.at
		c.text()
		return value{f, start}
	case formBlock1:
		c.take(c.fixed(1))
	case formBlock2:
		c.take(c.fixed(2))
	case formBlock4:
		c.take(c.fixed(4))
	case formBlock, formExprloc:
		c.take(c.unsigned())
	case formData16:
		c.take(16)
	case formIndirect:
		if actual := form(c.unsigned()); actual != formIndirect {
			return c.value(actual, in)
		}
		c.fail()
	default:
		c.fail()
	}
	return value{}
}
