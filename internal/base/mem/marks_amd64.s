//go:build !purego

#include "textflag.h"

// MARK stores which bytes of Y4 and Y5 equal those of a register.
#define MARK(wanted, offset) \
	VPCMPEQB  wanted, Y4, Y6; \
	VPCMPEQB  wanted, Y5, Y7; \
	VPMOVMSKB Y6, AX;         \
	VPMOVMSKB Y7, BX;         \
	SHLQ      $32, BX;        \
	ORQ       BX, AX;         \
	MOVQ      AX, offset(DI)

// func markAVX2(marks *Marks, n int, text *byte, wanted *[4]byte)
TEXT ·markAVX2(SB), NOSPLIT, $0-32
	MOVQ         marks+0(FP), DI
	MOVQ         n+8(FP), CX
	MOVQ         text+16(FP), SI
	MOVQ         wanted+24(FP), AX
	VPBROADCASTB 0(AX), Y0
	VPBROADCASTB 1(AX), Y1
	VPBROADCASTB 2(AX), Y2
	VPBROADCASTB 3(AX), Y3

chunk:
	VMOVDQU 0(SI), Y4
	VMOVDQU 32(SI), Y5
	MARK(Y0, 0)
	MARK(Y1, 8)
	MARK(Y2, 16)
	MARK(Y3, 24)
	ADDQ    $64, SI
	ADDQ    $32, DI
	DECQ    CX
	JNZ     chunk
	VZEROUPPER
	RET
