package kokkos

import (
	"math"

	"github.com/weft/weft/internal/format/record"
	"github.com/weft/weft/internal/source/adapter"
	"github.com/weft/weft/metadata"
)

// Kokkos's numbers.
const (
	doubleType, int64Type, stringType = 0, 1, 2
	setDomain, rangeDomain            = 0, 1
	typeNotGiven                      = math.MaxUint64
)

var (
	valueTypes = enumeration{KeyValueType, []string{"double", "int64", "string"}}
	categories = enumeration{KeyCategory, []string{"categorical", "ordinal", "interval", "ratio"}}
	domains    = enumeration{KeyDomain, []string{"set", "range", "unbounded"}}
	directions = enumeration{KeyDirection, []string{"minimize", "maximize"}}
)

// variable is a declared input or output.
type variable struct {
	name      string
	valueType uint64
}

func (p *process) variable(id uint64) variable {
	if known, declared := p.variables[id]; declared {
		return known
	}
	return variable{adapter.Unknown, typeNotGiven}
}

// number returns the attribute that the bits of a value of some type stand for.
func number(key metadata.Key, valueType, bits uint64) metadata.Attr {
	switch valueType {
	case doubleType:
		return key.Float(math.Float64frombits(bits))
	case int64Type:
		return key.Int(int64(bits))
	default:
		return key.Uint(bits)
	}
}

// value reads the records that hold one.
func (p *process) value(r *record.Record) metadata.Attr {
	valueType := r.Arg(2)
	if valueType == typeNotGiven {
		valueType = p.variable(r.Arg(1)).valueType
	}
	if valueType == stringType {
		return KeyValue.String(p.text(uint64(r.Site())))
	}
	return number(KeyValue, valueType, r.Arg(3))
}

// contextName names every context, since Kokkos gives them only numbers that it reuses.
const contextName = "tuning"

func (t *thread) tuning(r *record.Record) {
	kind, context, typeID := r.Kind(), KeyContext.Uint(r.Arg(0)), KeyTypeID.Uint(r.Arg(1))
	switch kind {
	case inputType, outputType:
		t.declare(r)
	case candidate:
		t.instant(t.point(kind, t.variable(r.Arg(1)).name), typeID, t.value(r))
	case contextBegin:
		t.begin(keyOf(contextBegin, r.Arg(0)), t.point(kind, contextName), context)
	case contextEnd:
		if r.Arg(1) == 0 { // it had no goal
			t.endContext(r.Arg(0), context)
		} else {
			t.endContext(r.Arg(0), context, typeID, t.value(r))
		}
	case request:
		t.instant(t.point(kind, contextName), context, KeyInputs.Int(int64(r.Arg(1))), KeyOutputs.Int(int64(r.Arg(2))))
	case inputValue, outputValue:
		t.instant(t.point(kind, t.variable(r.Arg(1)).name), context, typeID, t.value(r))
	case goal:
		t.instant(t.point(kind, t.variable(r.Arg(1)).name), context, typeID, directions.attr(r.Arg(2)))
	}
}

func (t *thread) declare(r *record.Record) {
	id, valueType, domain := r.Arg(0), r.Arg(1), r.Arg(3)
	t.variables[id] = variable{t.text(uint64(r.Site())), valueType}
	attrs := []metadata.Attr{KeyTypeID.Uint(id), valueTypes.attr(valueType), categories.attr(r.Arg(2)), domains.attr(domain)}
	switch domain {
	case setDomain:
		attrs = append(attrs, KeyCount.Int(int64(r.Arg(4))))
	case rangeDomain:
		attrs = append(attrs, number(KeyLower, valueType, r.Arg(5)), number(KeyUpper, valueType, r.Arg(6)),
			number(KeyStep, valueType, r.Arg(7)), KeyOpenLower.Bool(r.Arg(8) != 0), KeyOpenUpper.Bool(r.Arg(9) != 0))
	}
	t.instant(t.place(r).point, attrs...)
}

// endContext allows for a Kokkos that tunes its own kernels. That ends the inner
// of two contexts twice, and the outer, whose number is one less, never.
func (t *thread) endContext(id uint64, attrs ...metadata.Attr) {
	key := keyOf(contextBegin, id)
	if t.spans.Find(key) == nil && !t.spans.ExpectsLateEnd(key) {
		if outer := t.spans.Find(keyOf(contextBegin, id-1)); outer != nil {
			t.spans.End(outer, adapter.Inferred, attrs...)
			return
		}
	}
	t.finish(key, contextName, attrs...)
}
