//go:build !purego

#include "textflag.h"

// MATCH adds to the mask in AX the bytes at an offset that equal those of X0.
#define MATCH(offset) \
	MOVOU    offset(SI)(DX*1), X1; \
	PCMPEQB  X0, X1;               \
	PMOVMSKB X1, BX;               \
	SHLQ     $offset, BX;          \
	ORQ      BX, AX

// TAKE stores the place of the mask's lowest bit, and counts it if there is one.
#define TAKE \
	BSFQ AX, BX;         \
	ADDL DX, BX;         \
	MOVL BX, (DI)(CX*4); \
	CMPQ AX, $1;         \
	SBBQ $-1, CX;        \
	LEAQ -1(AX), BX;     \
	ANDQ BX, AX

// func findInBlocks(positions []uint32, text string, c byte) (found, scanned int)
TEXT ·findInBlocks(SB), NOSPLIT, $0-64
	MOVQ    positions_base+0(FP), DI
	MOVQ    positions_len+8(FP), R8
	MOVQ    text_base+24(FP), SI
	MOVQ    text_len+32(FP), R9
	ANDQ    $~63, R9
	MOVBLZX c+40(FP), AX
	IMULL   $0x01010101, AX
	MOVQ    AX, X0
	PSHUFD  $0, X0, X0
	XORL    CX, CX // found
	XORL    DX, DX // scanned

block:
	CMPQ DX, R9
	JAE  done
	CMPQ CX, R8
	JAE  done
	XORL AX, AX
	MATCH(0)
	MATCH(16)
	MATCH(32)
	MATCH(48)

take:
	// Most blocks hold three or fewer, so the branch is seldom taken.
	TAKE
	TAKE
	TAKE
	JNZ  take
	ADDQ $64, DX
	JMP  block

done:
	MOVQ CX, found+48(FP)
	MOVQ DX, scanned+56(FP)
	RET
