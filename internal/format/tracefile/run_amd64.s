// encodeRun is addRunRest and addRunTimes in one loop, which takes a record's arguments four at a time.
//
// Invariants:
//
//  1. The program may change the words at any time. Each size is read once, and is checked before it is used.
//  2. Nothing is written for a record until all of its checks have passed.
//  3. A record ends at least a vector before the words do. So its last vector can be read whole, and so can
//     the start of the next. The columns have room for those words too, so a vector can be written whole.
//  4. A record's header is that of its shape, which has whole vectors for its previous arguments.

#include "go_asm.h"
#include "textflag.h"

#define RUN    DI
#define AT     SI  // the record, and then what is left of it
#define NEXT   R13 // the record after it
#define REST   R8  // the end of each column
#define TIMES  R9
#define LAST   R10
#define LEFT   R11
#define TABLES R12
#define HEADER AX
#define SHAPE  BX  // its slot, and then its previous arguments
#define ARGS   CX  // how many have yet to be written
#define VALUE  DX

#define ZERO      Y7
#define LOW_BYTES Y6

#define VECTOR   (8*const_vectorWords)
#define HAS_BLOB 0x80000000 // in a header
#define REF_BITS 0x7f000000

// PUT_SHORT appends VALUE, which is under 1<<14, as a varint. It has no branch, since no CPU can
// predict whether the time between two events takes one byte or two.
#define PUT_SHORT(column) \
	MOVL    VALUE, R14              \
	ANDL    $0x3f80, R14            \
	LEAL    0x80(VALUE)(R14*1), R14 \
	CMPL    VALUE, $0x80            \
	CMOVLCS VALUE, R14              \
	MOVW    R14, (column)           \
	SBBQ    $-2, column

// PUT_LONG appends any VALUE as a varint. It needs two labels.
#define PUT_LONG(column, more, done) \
	CMPQ VALUE, $0x80     \
	JCS  done             \
more:                     \
	MOVB VALUE, (column)  \
	ORB  $0x80, (column)  \
	INCQ column           \
	SHRQ $7, VALUE        \
	CMPQ VALUE, $0x80     \
	JCC  more             \
done:                     \
	MOVB VALUE, (column)  \
	INCQ column

// func encodeRun(r *vectorRun) (taken int)
TEXT ·encodeRun(SB), NOSPLIT, $72-16
	MOVQ    r+0(FP), RUN
	VPXOR   ZERO, ZERO, ZERO
	VMOVDQU ·lowBytes(SB), LOW_BYTES
	LEAQ    ·highBits(SB), VALUE
	MOVQ    VALUE, highBits-8(SP)
	MOVQ    $const_slotHash, VALUE
	MOVQ    VALUE, slotHash-72(SP)
	MOVQ    vectorRun_words(RUN), AT
	MOVQ    vectorRun_words+8(RUN), VALUE
	LEAQ    -VECTOR(AT)(VALUE*8), VALUE
	MOVQ    VALUE, end-16(SP)
	MOVQ    vectorRun_rest(RUN), REST
	ADDQ    vectorRun_rest+8(RUN), REST
	MOVQ    vectorRun_times(RUN), TIMES
	ADDQ    vectorRun_times+8(RUN), TIMES
	MOVQ    vectorRun_last(RUN), LAST
	MOVQ    vectorRun_left(RUN), LEFT
	MOVQ    vectorRun_tables(RUN), TABLES

	PCALIGN $64

record:
	// The CPU's own prefetching stops at the end of each page.
	PREFETCHT0 2048(AT)
	MOVQ       (AT), HEADER
	MOVL       HEADER, ARGS
	SHRL       $16, ARGS
	MOVBLZX    ARGS, ARGS
	LEAQ       16(AT)(ARGS*8), NEXT
	CMPQ       NEXT, end-16(SP)
	JHI        stop

	// As in find, with the last kind in R15. A slot is two words.
	MOVWLZX vectorRun_lastKind(RUN), R15
	IMUL3Q  $(1<<16), R15, R14
	ADDQ    HEADER, R14
	IMULQ   slotHash-72(SP), R14
	SHRQ    $(64-const_slotBits), R14

probe:
	LEAQ (R14)(R14*1), SHAPE
	LEAQ tables_slots(TABLES)(SHAPE*8), SHAPE
	CMPQ HEADER, slot_header(SHAPE)
	JNE  collision
	CMPW R15, slot_after(SHAPE)
	JNE  collision
	CMPB slot_inRuns(SHAPE), $0
	JEQ  stop

	MOVQ  8(AT), VALUE
	SUBQ  vectorRun_origin(RUN), VALUE
	CMPQ  VALUE, vectorRun_span(RUN)
	JCC   stop
	TESTL $(HAS_BLOB|REF_BITS), HEADER
	JNE   checkRefs

checked:
	MOVW  HEADER, vectorRun_lastKind(RUN)
	IMULQ vectorRun_slope(RUN), VALUE
	SHRQ  $32, VALUE
	SUBQ  LAST, VALUE
	CMPQ  VALUE, $(1<<14)
	JCC   unusualTime
	ADDQ  VALUE, LAST
	PUT_SHORT(TIMES)

putShape:
	MOVWLZX slot_number(SHAPE), VALUE
	CMPL    VALUE, $0x80
	JCC     lateShape
	MOVB    VALUE, (REST)
	INCQ    REST

findPrevious:
	MOVWLZX slot_previous(SHAPE), SHAPE
	IMUL3L  $VECTOR, SHAPE, SHAPE
	ADDQ    vectorRun_previous(RUN), SHAPE

vector:
	// R15 is how many of its words are arguments.
	MOVL    $const_vectorWords, R15
	CMPL    ARGS, R15
	CMOVLCS ARGS, R15

	// Y1 gets their differences, in zigzag form.
	VMOVDQU  16(AT), Y0
	VPSUBQ   (SHAPE), Y0, Y1
	VMOVDQU  Y0, (SHAPE)
	VPCMPGTQ Y1, ZERO, Y2
	VPADDQ   Y1, Y1, Y1
	VPXOR    Y2, Y1, Y1

	IMUL3L $VECTOR, R15, VALUE
	ADDQ   highBits-8(SP), VALUE
	VPTEST (VALUE), Y1
	JNE    longDifferences

	VPSHUFB      LOW_BYTES, Y1, Y1
	VEXTRACTI128 $1, Y1, X2
	VPOR         X2, X1, X1
	VMOVD        X1, (REST)
	ADDQ         R15, REST

vectorDone:
	SUBL  R15, ARGS
	JNE   nextVector
	TESTL $HAS_BLOB, HEADER
	JNE   putBlob

recordDone:
	MOVQ NEXT, AT
	DECQ LEFT
	JNE  record

stop:
	SUBQ vectorRun_rest(RUN), REST
	MOVQ REST, vectorRun_rest+8(RUN)
	SUBQ vectorRun_times(RUN), TIMES
	MOVQ TIMES, vectorRun_times+8(RUN)
	MOVQ LAST, vectorRun_last(RUN)
	MOVQ LEFT, vectorRun_left(RUN)
	SUBQ vectorRun_words(RUN), AT
	SHRQ $3, AT
	MOVQ AT, taken+8(FP)
	VZEROUPPER
	RET

	// What follows is less usual, and lies out of the loop's way.

collision:
	CMPW slot_number(SHAPE), $0
	JEQ  stop
	INCL R14
	ANDL $((1<<const_slotBits)-1), R14
	JMP  probe

checkRefs:
	// As in areReported. R15 counts them down.
	MOVBLZX slot_refs(SHAPE), R15
	TESTL   R15, R15
	JEQ     checkBlob

checkRef:
	MOVL 8(AT)(R15*8), R14
	ANDL $(const_reportedIDs-1), R14
	MOVL tables_reported(TABLES)(R14*4), R14
	CMPL R14, 8(AT)(R15*8)
	JNE  stop
	DECL R15
	JNE  checkRef

checkBlob:
	TESTL $HAS_BLOB, HEADER
	JEQ   checked
	MOVQ  (NEXT), R14
	CMPQ  R14, $(8*const_runWords)
	JHI   stop
	MOVQ  R14, blobSize-24(SP)
	ADDQ  $8, NEXT
	MOVQ  NEXT, blob-32(SP)
	ADDQ  $7, R14
	SHRQ  $3, R14
	LEAQ  (NEXT)(R14*8), NEXT
	CMPQ  NEXT, end-16(SP)
	JLS   checked
	JMP   stop

unusualTime:
	// It is long, or else earlier than the last, whose time it then gets.
	XORL    R14, R14
	TESTQ   VALUE, VALUE
	CMOVQMI R14, VALUE
	ADDQ    VALUE, LAST
	PUT_LONG(TIMES, moreTime, endTime)
	JMP     putShape

lateShape:
	PUT_SHORT(REST)
	JMP findPrevious

nextVector:
	ADDQ $VECTOR, AT
	ADDQ $VECTOR, SHAPE
	JMP  vector

longDifferences:
	VMOVDQU Y1, differences-64(SP)
	XORL    R14, R14

difference:
	MOVQ differences-64(SP)(R14*8), VALUE
	PUT_LONG(REST, moreDifference, endDifference)
	INCL R14
	CMPL R14, R15
	JCS  difference
	JMP  vectorDone

putBlob:
	MOVQ blobSize-24(SP), VALUE
	PUT_SHORT(REST)
	MOVQ blob-32(SP), AT
	XORL R14, R14

blobVector:
	VMOVDQU (AT)(R14*1), Y0
	VMOVDQU Y0, (REST)(R14*1)
	ADDQ    $VECTOR, R14
	CMPQ    R14, VALUE
	JCS     blobVector
	ADDQ    VALUE, REST
	JMP     recordDone
