//go:build !weft_portable

#include "textflag.h"

// func loadFromG(offset uintptr) uint64
TEXT ·loadFromG(SB), NOSPLIT, $0-16
	MOVQ (TLS), AX
	ADDQ offset+0(FP), AX
	MOVQ (AX), AX
	MOVQ AX, ret+8(FP)
	RET
