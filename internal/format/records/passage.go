package records

import (
	"io"
	"slices"

	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/format/names"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
	"github.com/marfil/marfil/task"
)

// Passage carries one split of a file along a Route. Next is for one goroutine at a time.
type Passage struct {
	route  *Route
	in     *Input
	reader format.Reader
	// origins are those of the file's own fields, or of its whole sides. One that
	// nobody reads is zero. Folders are for the union's partition columns.
	origins     [2][]origin
	folders     []origin
	merge       [2]datum.Converter
	bytesAsText bool
	carriers    spares[*carrier]
}

// Read starts on a split of an open file, which must be in the route's Union.
func (r *Route) Read(env *task.Env, in *Input, split task.Split) (p *Passage, err error) {
	p = &Passage{route: r, in: in}
	p.carriers.make = p.newCarrier
	if p.bytesAsText, err = env.Conf.Bool(format.BytesAsText.Property, false); err != nil {
		return nil, err
	}
	var w wants
	for side, class := range in.Schema.Classes {
		if !sameLayout(class, r.from.Classes[side]) {
			if p.merge[side], err = merger(side, class, r.from.Classes[side], in.File.Name(), r.from.name); err != nil {
				return nil, err
			}
		}
		p.planSide(side, &w)
	}
	p.planFolders()
	if p.reader, err = in.Read(split, w.list); err != nil {
		return nil, err
	}
	if p.reader = watchSeparators(env, in, p.reader); in.numbered {
		p.reader = &numberer{Reader: p.reader}
	}
	return p, err
}

func (p *Passage) planSide(side int, w *wants) {
	used := p.route.fieldsUsed(side)
	if !sameLayout(p.in.Schema.Classes[side], p.route.from.Classes[side]) {
		used = nil
	}
	for _, c := range p.in.columns[side] {
		var o origin
		if used == nil || used[c.Field] || c.Field < 0 {
			o = w.add(p.in.Header(), p.in.folders, c.index, c.Type)
		}
		p.origins[side] = append(p.origins[side], o)
	}
}

// fieldsUsed returns the fields of a side that the route reads, or nil for all.
func (r *Route) fieldsUsed(side int) map[int]bool {
	if r.table == nil {
		return nil
	}
	used := map[int]bool{}
	for _, p := range slices.Concat(r.table, r.tested) {
		if p.Side == side && p.Field < 0 {
			return nil
		} else if p.Side == side {
			used[p.Field] = true
		}
	}
	return used
}

func (p *Passage) planFolders() {
	var have []string
	for _, value := range p.in.File.Partition {
		have = append(have, value.Name)
	}
	for _, f := range p.route.from.Partition {
		value := format.PartitionValue{Null: true}
		if i, err := names.Find(have, f.Name); err == nil {
			value = p.in.File.Partition[i]
		}
		p.folders = append(p.folders, origin{name: f.Name, to: f.Type, folder: &value})
	}
}

// Next returns the next piece of the split, or io.EOF.
func (p *Passage) Next() (*Piece, error) {
	piece, err := p.reader.Next()
	if err != nil {
		return nil, err
	}
	return &Piece{sifter: sifter{file: p.in.File, piece: piece}, passage: p}, nil
}

// Piece is some records on their way. It may be read on any goroutine, also after
// its file is closed.
type Piece struct {
	sifter
	passage *Passage
	carrier *carrier
	// Most, if positive, is the most records that a call of Encode keeps. It drops the rest.
	Most int64
}

// Chunk tells of the records that a call of Encode has passed on.
type Chunk struct {
	// Read counts them, and Kept those that the filter kept.
	Read, Kept int64
	// Offset is that of the last.
	Offset int64
}

// Encode appends some records in the form that the route's sink writes. It gives
// io.EOF at the end. After a *task.BadRecord it goes on with the next record.
func (p *Piece) Encode(dst []byte) (out []byte, chunk Chunk, err error) {
	out = dst
	err = p.Visit(func(b *format.Batch, c Chunk) (err error) {
		encoded, err := p.carrier.encode(dst, b)
		if err == nil {
			out, chunk = encoded, c
		}
		return err
	})
	return out, chunk, err
}

// Visit is Encode for a client that takes the sink's batches itself. Use may
// refuse a record with a *format.RowError, and is then called again without it.
func (p *Piece) Visit(use func(b *format.Batch, c Chunk) error) error {
	if p.ended() {
		p.Close()
		return io.EOF
	}
	if p.carrier == nil {
		p.carrier = p.passage.carriers.get()
		p.batch = &p.carrier.batch
	}
	return p.next(func(b *format.Batch, start int) error {
		first := int64(start)
		if numbered, ok := p.piece.(*numberedPiece); ok {
			first += numbered.first
		}
		out, err := p.carrier.carry(b, first, p.Most)
		if err == nil {
			err = p.carrier.blameSource(use(out, Chunk{int64(b.Len()), int64(out.Len()), b.Offsets[b.Len()-1]}))
		}
		return err
	})
}

// Close lets another piece use this one's memory.
func (p *Piece) Close() {
	if p.carrier != nil {
		p.passage.carriers.put(p.carrier)
		p.carrier, p.pending, p.err = nil, nil, io.EOF
	}
}

// newCarrier compiles the steps for one goroutine.
func (p *Passage) newCarrier() *carrier {
	c := newCarrier(p.route, p.bytesAsText)
	c.passage = p
	for index, class := range p.in.Schema.Classes {
		if c.own[index] = c.sides[index]; !sameLayout(class, p.route.from.Classes[index]) {
			c.own[index] = newSide(index, class, p.bytesAsText)
		}
		if !p.in.IsTable() && !p.route.request.Verbatim {
			c.sides[index].adjust = p.route.days.adjuster()
		}
		if len(p.origins[index]) > 0 && p.in.columns[index][0].Field >= 0 {
			c.structs[index] = &column.Vector{Type: c.own[index].class.Type, Storage: column.Struct, Children: make([]*column.Vector, len(p.origins[index]))}
		}
		for i, o := range p.origins[index] {
			var fetch fetcher
			if o.to != nil {
				if field := p.in.columns[index][i].Field; c.own[index] == c.sides[index] && field >= 0 {
					o.to = c.sides[index].class.Type.Logical().Fields[field].Type
				}
				fetch = o.newFetcher(c.own[index].coder)
			}
			c.fetchers[index] = append(c.fetchers[index], fetch)
		}
	}
	for _, o := range p.folders {
		c.folders = append(c.folders, o.newFetcher(nil))
	}
	return c
}
