package records

import (
	"github.com/marfil/marfil/internal/format"
	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/datum"
)

// side is the keys or the values of one batch. It is given one form, and makes
// the others when they are asked for. It is for one goroutine.
type side struct {
	index  int
	class  *datum.Class
	coder  *datum.Coder
	decode column.Decoder
	encode column.Encoder
	// readable says that the values go to a table of text.
	readable bool
	// adjust, if set, changes what was decoded.
	adjust func(*column.Vector)

	count int
	// row is nil until the values are there as bytes.
	row func(i int) []byte
	// vectors has the value whole, and as a struct of its fields, or nil. The two
	// differ only for a struct that is otherwise held as JSON.
	vectors, decoded [2]*column.Vector
	data             []byte
	ends             []int
}

func newSide(index int, class *datum.Class, bytesAsText bool) *side {
	s := &side{index: index, class: class, coder: class.NewCoder()}
	s.coder.BytesAsText = bytesAsText
	return s
}

func (s *side) blame(row int, err error) error {
	return column.Blame(format.SideNames[s.index], &format.RowError{Row: row, Err: err})
}

func (s *side) setRows(count int, row func(int) []byte) {
	s.count, s.row, s.vectors = count, row, [2]*column.Vector{}
}

func (s *side) setVector(count int, v *column.Vector) {
	if s.setRows(count, nil); v.Storage == column.Struct {
		s.vectors[1] = v
	} else {
		s.vectors[0] = v
	}
}

// fill makes each row of what next appends.
func (s *side) fill(count int, next func(dst []byte, row int) ([]byte, error)) (err error) {
	s.data, s.ends = s.data[:0], append(s.ends[:0], 0)
	for row := range count {
		if s.data, err = next(s.data, row); err != nil {
			return s.blame(row, err)
		}
		s.ends = append(s.ends, len(s.data))
	}
	s.count, s.row = count, func(i int) []byte { return s.data[s.ends[i]:s.ends[i+1]:s.ends[i+1]] }
	return nil
}

// rows returns what gives each value's bytes.
func (s *side) rows() (func(int) []byte, error) {
	if s.row != nil {
		return s.row, nil
	}
	if s.encode == nil {
		s.encode = column.NewEncoder(s.class, s.coder)
	}
	v := s.vectors[1]
	if v == nil {
		v = s.vectors[0]
	}
	err := s.fill(s.count, func(dst []byte, row int) ([]byte, error) { return s.encode(dst, v, row) })
	return s.row, err
}

// column returns a field's vector or, for -1, that of the whole.
func (s *side) column(field int) (*column.Vector, error) {
	form := 0
	if field >= 0 || s.isStruct() {
		form = 1
	}
	if s.vectors[form] == nil {
		if err := s.decodeAll(form); err != nil {
			return nil, err
		}
	}
	if field < 0 {
		return s.vectors[form], nil
	}
	return s.vectors[form].Children[field], nil
}

func (s *side) isStruct() bool {
	if s.decoded[0] == nil {
		s.decoded[0] = column.New(s.class.Type)
	}
	return s.decoded[0].Storage == column.Struct
}

func (s *side) decodeAll(form int) error {
	row, err := s.rows()
	if err != nil {
		return err
	}
	if s.decode == nil && s.readable {
		s.decode = column.NewReadableDecoder(s.class, s.coder)
	} else if s.decode == nil {
		s.decode = column.NewDecoder(s.class, s.coder)
	}
	if s.decoded[form] == nil {
		s.decoded[form] = column.NewFields(s.class.Type)
	}
	v := s.decoded[form]
	v.Truncate(0)
	for i := range s.count {
		if err := s.decode(v, row(i)); err != nil {
			return s.blame(i, err)
		}
	}
	if s.vectors[form] = v; s.adjust != nil {
		s.adjust(v)
	}
	return nil
}

// readjust makes the rows anew from the adjusted values.
func (s *side) readjust() error {
	v, err := s.column(-1)
	if err == nil {
		s.setVector(s.count, v)
	}
	return err
}
