package classfile

import (
	"errors"
	"fmt"
)

// Op is an opcode. Code spells the short forms of loads and stores as the long ones.
type Op byte

// The opcodes that have a name here. A run of related ones is named by its ends.
const (
	Nop             Op = 0
	ConstNull       Op = 1
	IConstM1        Op = 2
	LConst0         Op = 9
	FConst0         Op = 11
	DConst0         Op = 14
	BIPush          Op = 16
	SIPush          Op = 17
	Ldc             Op = 18
	LdcW            Op = 19
	Ldc2W           Op = 20
	ILoad           Op = 21
	LLoad           Op = 22
	DLoad           Op = 24
	ALoad           Op = 25
	iLoad0          Op = 26
	IALoad          Op = 46
	SALoad          Op = 53
	IStore          Op = 54
	LStore          Op = 55
	DStore          Op = 57
	AStore          Op = 58
	iStore0         Op = 59
	IAStore         Op = 79
	SAStore         Op = 86
	Pop             Op = 87
	Pop2            Op = 88
	Dup             Op = 89
	Swap            Op = 95
	IAdd            Op = 96
	INeg            Op = 116
	IShl            Op = 120
	IAnd            Op = 126
	IInc            Op = 132
	I2L             Op = 133
	I2B             Op = 145
	I2C             Op = 146
	I2S             Op = 147
	LCmp            Op = 148
	DCmpL           Op = 151
	IfEq            Op = 153
	IfICmpEq        Op = 159
	IfACmpEq        Op = 165
	IfACmpNe        Op = 166
	Goto            Op = 167
	Jsr             Op = 168
	Ret             Op = 169
	tableSwitch     Op = 170
	Switch          Op = 171
	IReturn         Op = 172
	Return          Op = 177
	GetStatic       Op = 178
	PutStatic       Op = 179
	GetField        Op = 180
	PutField        Op = 181
	InvokeVirtual   Op = 182
	InvokeSpecial   Op = 183
	InvokeStatic    Op = 184
	InvokeInterface Op = 185
	InvokeDynamic   Op = 186
	New             Op = 187
	NewArray        Op = 188
	ANewArray       Op = 189
	ArrayLength     Op = 190
	Throw           Op = 191
	CheckCast       Op = 192
	InstanceOf      Op = 193
	MonitorEnter    Op = 194
	MonitorExit     Op = 195
	wide            Op = 196
	MultiNewArray   Op = 197
	IfNull          Op = 198
	IfNonNull       Op = 199
	gotoW           Op = 200
	jsrW            Op = 201
)

// Instruction is a decoded instruction.
type Instruction struct {
	Op Op
	// A and B are the operands, and End the offset of the next instruction.
	A, B, End int
	// Next holds the indexes of the instructions that can follow. A branch has its
	// target first, and a switch those of its Keys and then its default.
	Next []int
	Keys []int
}

// Code decodes a method. Exception handlers and the subroutines that old
// compilers made of finally blocks are not reached.
func (m *Member) Code() ([]Instruction, error) {
	var code []Instruction
	index := map[int]int{}
	for r := (&reader{data: m.code}); len(r.data) > 0; {
		at := len(m.code) - len(r.data)
		in := decode(r, at)
		if in.End = len(m.code) - len(r.data); r.short || in.Op > jsrW || in.Op == wide {
			return nil, fmt.Errorf("the instruction at offset %d is damaged", at)
		}
		if in.Op != Goto && in.Op != Switch && in.Op != Ret && in.Op != Throw && (in.Op < IReturn || in.Op > Return) {
			in.Next = append(in.Next, in.End)
		}
		index[at], code = len(code), append(code, in)
	}
	for _, in := range code {
		for i, offset := range in.Next {
			var ok bool
			if in.Next[i], ok = index[offset]; !ok {
				return nil, fmt.Errorf("there is no instruction at offset %d", offset)
			}
		}
	}
	if len(code) == 0 {
		return nil, errors.New("it has no code")
	}
	return code, nil
}

func decode(r *reader, at int) Instruction {
	in, size := Instruction{Op: Op(r.u1())}, 1
	if in.Op == wide {
		in.Op, size = Op(r.u1()), 2
	}
	signed := func(size int) int { return int(int64(r.bits(size)) << (64 - 8*size) >> (64 - 8*size)) }
	switch op := in.Op; {
	case op == BIPush, op == SIPush:
		in.A = signed(int(op-BIPush) + 1)
	case op == Ldc, op == NewArray, op == Ret, ILoad <= op && op <= ALoad, IStore <= op && op <= AStore:
		in.A = int(r.bits(size))
	case iLoad0 <= op && op < IALoad:
		in.Op, in.A = ILoad+(op-iLoad0)/4, int(op-iLoad0)%4
	case iStore0 <= op && op < IAStore:
		in.Op, in.A = IStore+(op-iStore0)/4, int(op-iStore0)%4
	case op == IInc:
		in.A, in.B = int(r.bits(size)), signed(size)
	case IfEq <= op && op <= Goto, op == IfNull, op == IfNonNull:
		in.Next = []int{at + signed(2)}
	case op == gotoW:
		in.Op, in.Next = Goto, []int{at + signed(4)}
	case op == Jsr:
		in.Op, in.A = Nop, signed(2)
	case op == jsrW:
		in.Op, in.A = Nop, signed(4)
	case op == tableSwitch, op == Switch:
		in.decodeSwitch(r, at)
	case op == InvokeInterface, op == InvokeDynamic:
		in.A, in.B = r.u2(), r.u2()
	case op == MultiNewArray:
		in.A, in.B = r.u2(), r.u1()
	case op == LdcW, op == Ldc2W, GetStatic <= op && op <= New, op == ANewArray, op == CheckCast, op == InstanceOf:
		in.A = r.u2()
	}
	return in
}

func (in *Instruction) decodeSwitch(r *reader, at int) {
	r.take(3 - at%4)
	otherwise := at + r.i4()
	if in.Op == tableSwitch {
		for key, last := r.i4(), r.i4(); key <= last && !r.short; key++ {
			in.Keys, in.Next = append(in.Keys, key), append(in.Next, at+r.i4())
		}
	} else {
		for n := r.i4(); n > 0 && !r.short; n-- {
			in.Keys, in.Next = append(in.Keys, r.i4()), append(in.Next, at+r.i4())
		}
	}
	in.Op, in.Next = Switch, append(in.Next, otherwise)
}
