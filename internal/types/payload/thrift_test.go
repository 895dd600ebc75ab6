package payload_test

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/internal/types/payload"
	"github.com/marfil/marfil/internal/types/shape"
	"github.com/marfil/marfil/storage"
)

func define(t *testing.T, text string) (*shape.Schema, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.thrift")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return payload.Thrift(t.Context(), storage.Default(), path, "S")
}

func TestBothProtocolsAgreeWithTheThriftLibrary(t *testing.T) {
	s, err := define(t, "struct S { 100: bool no, 1: byte b, 2: i16 h, 3: list<bool> flags, 4: map<i64, double> m, 5: map<i32, i32> none, 6: binary raw, 7: S next }")
	if err != nil {
		t.Fatal(err)
	}
	ctx, buffer := t.Context(), thrift.NewTMemoryBuffer()
	for _, p := range []thrift.TProtocol{thrift.NewTBinaryProtocolConf(buffer, nil), thrift.NewTCompactProtocolConf(buffer, nil)} {
		buffer.Reset()
		field := func(kind thrift.TType, id int16) error { return p.WriteFieldBegin(ctx, "", kind, id) }
		err := errors.Join(p.WriteStructBegin(ctx, ""), field(thrift.BOOL, 100), p.WriteBool(ctx, false), field(thrift.BYTE, 1), p.WriteByte(ctx, -1),
			field(thrift.I16, 2), p.WriteI16(ctx, -300), field(thrift.LIST, 3), p.WriteListBegin(ctx, thrift.BOOL, 16))
		for i := range 16 {
			err = errors.Join(err, p.WriteBool(ctx, i%2 == 0))
		}
		err = errors.Join(err, field(thrift.MAP, 4), p.WriteMapBegin(ctx, thrift.I64, thrift.DOUBLE, 1), p.WriteI64(ctx, -1<<40), p.WriteDouble(ctx, 0.25),
			field(thrift.MAP, 5), p.WriteMapBegin(ctx, thrift.I32, thrift.I32, 0), field(thrift.STRING, 6), p.WriteBinary(ctx, []byte{0xff}), p.WriteFieldStop(ctx))
		if err != nil {
			t.Fatal(err)
		}
		want := `{"no":false,"b":-1,"h":-300,"flags":[` + strings.Repeat("true,false,", 7) + `true,false],"m":[[-1099511627776,0.25]],"none":[],"raw":"ff","next":null}`
		data := append(binary.BigEndian.AppendUint32(nil, uint32(buffer.Len())), buffer.Bytes()...)
		if got, err := datum.ForType("C", s.Root()).NewCoder().AppendJSON(nil, data); string(got) != want {
			t.Errorf("%T gives %s, %v", p, got, err)
		}
	}
}

func TestABadDefinitionIsExplained(t *testing.T) {
	for text, want := range map[string]string{
		"struct S {\n 1 i32 a }":                       `line 2: expected ":", found "i32"`,
		"struct S { 1: Other a }":                      "field a: the type s.Other is not defined",
		"typedef list<L> L struct S { 1: L a }":        "defined by itself",
		"struct T {}":                                  "it has no S; --struct takes one of s.T",
		`include "absent.thrift"`:                      "absent.thrift",
		"struct S { 1: i32 a":                          `expected "}"`,
		"struct S { 1: " + strings.Repeat("list<", 99): "nest less deeply",
	} {
		if _, err := define(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v; want %s", text, err, want)
		}
	}
}
