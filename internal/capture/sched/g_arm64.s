//go:build !weft_portable

#include "textflag.h"

// func loadFromG(offset uintptr) uint64
TEXT ·loadFromG(SB), NOSPLIT, $0-16
	MOVD offset+0(FP), R0
	MOVD (g)(R0), R0
	MOVD R0, ret+8(FP)
	RET
