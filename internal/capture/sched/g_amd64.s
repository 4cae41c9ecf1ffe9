//go:build !weft_portable

#include "textflag.h"

// func loadFromG(offset uintptr) uint64
TEXT ·loadFromG(SB), NOSPLIT, $0-16
	MOVQ (TLS), AX
	ADDQ offset+0(FP), AX
	MOVQ (AX), AX
	MOVQ AX, ret+8(FP)
	RET

// func loadFromGAndCount(offset uintptr) (word, ticks uint64)
TEXT ·loadFromGAndCount(SB), NOSPLIT, $0-24
	MOVQ (TLS), AX
	ADDQ offset+0(FP), AX
	MOVQ (AX), AX
	MOVQ AX, word+8(FP)
	RDTSC
	SHLQ $32, DX
	ORQ  DX, AX
	MOVQ AX, ticks+16(FP)
	RET
