// Package mem is the engine's access to raw memory: blocks off the Go heap,
// views without copying, and hints to the processor. The engine's use of
// package unsafe is all here.
package mem

import (
	"reflect"
	"unsafe"
)

// Slice views a block from Alloc as n values of a type that has no pointers.
func Slice[T any](block []byte, n int) []T {
	_ = block[:n*SizeOf[T]()]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(block))), n)
}

// MakeHuge is make for a slice that is used at random, and so gains by huge pages.
func MakeHuge[T any](n int) []T {
	s := make([]T, n)
	all := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), n*SizeOf[T]())
	if head := int(-uintptr(unsafe.Pointer(unsafe.SliceData(s))) % hugePage); len(all)-head >= hugePage {
		adviseHugePages(all[head:][:(len(all)-head)&^(hugePage-1)])
		clear(s) // A page that is read first faults twice.
	}
	return s
}

// SizeOf returns the bytes that a T takes in a slice.
func SizeOf[T any]() int {
	var value T
	return int(unsafe.Sizeof(value))
}

// Bytes views a string as bytes, which must not be changed.
func Bytes(s string) []byte {
	return unsafe.Slice(unsafe.StringData(s), len(s))
}

// String views bytes as a string, for as long as they do not change.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Address returns what Prefetch takes.
func Address[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

// AsString returns a value whose underlying type is string as a string.
func AsString[T any](p *T) string { return *(*string)(unsafe.Pointer(p)) }

// AsNumber returns the bits of a value of four or eight bytes.
func AsNumber[T any](p *T) uint64 {
	if unsafe.Sizeof(*p) == 4 {
		return uint64(*(*uint32)(unsafe.Pointer(p)))
	}
	return *(*uint64)(unsafe.Pointer(p))
}

// Referent returns a function that gives the address of what the first pointer in
// a T points to, for Prefetch. It is nil if T has no slice, string or pointer field.
func Referent[T any]() func(*T) uintptr {
	offset, ok := firstPointer(reflect.TypeFor[T]())
	if !ok {
		return nil
	}
	return func(v *T) uintptr { return *(*uintptr)(unsafe.Add(unsafe.Pointer(v), offset)) }
}

func firstPointer(t reflect.Type) (offset uintptr, ok bool) {
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if offset, ok := firstPointer(field.Type); ok {
				return field.Offset + offset, true
			}
		}
	}
	return 0, t.Kind() == reflect.Slice || t.Kind() == reflect.String || t.Kind() == reflect.Pointer
}

// PointerFree reports whether values of type t hold no pointer of any kind.
func PointerFree(t reflect.Type) bool { return holdsNoPointer(t, false) }

// Immutable reports whether a copy of a value of type t can never be changed
// through the original.
func Immutable(t reflect.Type) bool { return holdsNoPointer(t, true) }

func holdsNoPointer(t reflect.Type, allowStrings bool) bool {
	switch t.Kind() {
	case reflect.Array:
		return holdsNoPointer(t.Elem(), allowStrings)
	case reflect.Struct:
		for field := range t.Fields() {
			if !holdsNoPointer(field.Type, allowStrings) {
				return false
			}
		}
		return true
	case reflect.String:
		return allowStrings
	}
	return t.Kind() <= reflect.Complex128
}

// assumedMemory stands in where the system does not tell its memory.
const assumedMemory = 4 << 30
