package marfil

// The engine's generic code is compiled in the user's package. There the compiler
// can inline a helper of an internal package only if this package has inlined it
// too, so this compiles a job's steps once. It is worth a tenth of a word count.
//
// Nothing is inlined into a closure whose maker has been inlined, which is why the
// makers of per-record closures are marked go:noinline.
var _ = []any{
	Map[int64, string, string, int64], Fold[string, int64], Reduce[string, int64, string, int64], Sort[string, int64],
	Fold[struct{ A, B string }, int64], Join[int64, string, int64, string, int64],
}
