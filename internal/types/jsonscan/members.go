package jsonscan

import "encoding/binary"

// Unknown is the field of a member that has none.
const Unknown = -1

// mostRemembered bounds what Members keeps of objects whose names never repeat.
const mostRemembered = 1 << 20

// Members walks through objects of one kind. It expects each member to be followed
// by the one that followed it last time, which spares reading and looking up its
// name. It is for one goroutine.
type Members struct {
	find       func(name []byte) int
	start      Member
	byHead     map[string]*Member
	remembered int
}

// Member is a place in an object.
type Member struct {
	// Field is what NewMembers' function said of the name.
	Field int

	// head is all from the end of the last value, or the opening brace, to this value.
	head        string
	words, mask [2]uint64 // its first bytes
	next        *Member
}

// NewMembers returns Members for the fields that find gives the indexes of, or Unknown.
func NewMembers(find func(name []byte) int) *Members {
	return &Members{find: find, byHead: map[string]*Member{}}
}

// Start is what comes before the first member, whose Next is given the opening brace.
func (m *Members) Start() *Member { return &m.start }

// Next goes from the end of a member to the value of the next one that has a
// field. If there is none, it returns nil and the object's end.
func (m *Members) Next(text []byte, at int, last *Member) (*Member, int) {
	for {
		next, end := last.next, Failed
		if next != nil && at >= 0 && at+16 <= cap(text) {
			words := (*[16]byte)(text[at : at+16])
			low, high := binary.LittleEndian.Uint64(words[:]), binary.LittleEndian.Uint64(words[8:])
			if (low^next.words[0])&next.mask[0]|(high^next.words[1])&next.mask[1] == 0 {
				end = at + len(next.head)
			}
		}
		c := At(text, end)
		if c <= ' ' || len(next.head) > 16 && string(text[at+16:end]) != next.head[16:] {
			if At(text, at) == '}' && last != &m.start {
				return nil, at + 1
			} else if next, end = m.search(text, at, last); next == nil {
				return nil, end
			}
			c = At(text, end)
		}
		switch last = next; {
		case next.Field != Unknown:
			return next, end
		case c == '"':
			at, _ = String(text, end)
		case c-'0' <= 9:
			at = Number(text, end)
		default:
			at = Value(text, end, 0)
		}
	}
}

func (m *Members) search(text []byte, start int, last *Member) (*Member, int) {
	at, first := Space(text, start), last == &m.start
	switch c := At(text, at); {
	case c == '}' && !first:
		return nil, at + 1
	case c == '{' && first:
		if at = Space(text, at+1); At(text, at) == '}' {
			return nil, at + 1
		}
	case c == ',' && !first:
		at = Space(text, at+1)
	default:
		return nil, Failed
	}
	nameEnd, _ := String(text, at)
	end := Space(text, Word(text, Space(text, nameEnd), ":"))
	if end == Failed {
		return nil, Failed
	}
	next := m.byHead[string(text[start:end])]
	if next == nil {
		name, ok := AppendUnescaped(nil, text[at+1:nameEnd-1])
		if !ok {
			return nil, Failed
		}
		next = m.remember(string(text[start:end]), m.find(name))
	}
	last.next = next
	return next, end
}

func (m *Members) remember(head string, field int) *Member {
	const overhead = 64
	if m.remembered += len(head) + overhead; m.remembered > mostRemembered {
		m.byHead, m.remembered, m.start.next = map[string]*Member{}, 0, nil
	}
	member := &Member{Field: field, head: head}
	for i := range min(len(head), 16) {
		member.words[i/8] |= uint64(head[i]) << (i % 8 * 8)
		member.mask[i/8] |= 0xff << (i % 8 * 8)
	}
	m.byHead[head] = member
	return member
}
