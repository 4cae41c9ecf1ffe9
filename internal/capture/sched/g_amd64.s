//go:build !weft_portable

#include "textflag.h"

// func loadFromG(offset uintptr) uint64
TEXT ·loadFromG(SB), NOSPLIT, $0-16
	MOVQ (TLS), AX
	ADDQ offset+0(FP), AX
	MOVQ (AX), AX
	MOVQ AX, ret+8(FP)
	RET

// func loadFromGAndCount(offset, ahead uintptr) (word, ticks uint64)
TEXT ·loadFromGAndCount(SB), NOSPLIT, $0-32
	MOVQ ahead+8(FP), CX
	BYTE $0x0F; BYTE $0x0D; BYTE $0x09 // PREFETCHW (CX), which the assembler lacks
	MOVQ (TLS), AX
	ADDQ offset+0(FP), AX
	MOVQ (AX), AX
	MOVQ AX, word+16(FP)
	RDTSC
	SHLQ $32, DX
	ORQ  DX, AX
	MOVQ AX, ticks+24(FP)
	RET
