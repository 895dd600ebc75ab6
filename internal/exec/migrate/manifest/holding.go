package manifest

import "slices"

// Holding is the edition of a source file whose rows count, and where they are.
type Holding struct {
	Edition
	// Places has the parts that are there, by index.
	Places []Place
}

// Place is a part and its output.
type Place struct {
	*Part
	Output *Output
}

// Complete reports whether every part is there. A nil holding has none.
func (h *Holding) Complete() bool { return h != nil && len(h.Places) == h.Count }

// Find returns the place of a part, which is zero if it is missing.
func (h *Holding) Find(index int) Place {
	if at, found := h.search(index); found {
		return h.Places[at]
	}
	return Place{}
}

func (h *Holding) search(index int) (int, bool) {
	return slices.BinarySearchFunc(h.Places, index, func(p Place, index int) int { return p.Index - index })
}

// Holdings has a holding for each source file that has rows in the outputs.
type Holdings map[Path]*Holding

// Hold chooses, for each source file, the newest edition that is complete or, failing
// that, the newest. All other parts are copies or out of date.
func Hold(outputs []*Output) Holdings {
	editions := map[Path][]*Holding{}
	for _, o := range slices.Backward(outputs) {
		for i := range o.Parts {
			part := &o.Parts[i]
			known := editions[part.Source]
			at := slices.IndexFunc(known, func(h *Holding) bool { return h.Edition == part.Edition })
			if at < 0 {
				at, known = len(known), append(known, &Holding{Edition: part.Edition})
				editions[part.Source] = known
			}
			if place, found := known[at].search(part.Index); !found {
				known[at].Places = slices.Insert(known[at].Places, place, Place{part, o})
			}
		}
	}
	holdings := make(Holdings, len(editions))
	for source, known := range editions {
		holdings[source] = known[max(0, slices.IndexFunc(known, (*Holding).Complete))]
	}
	return holdings
}

// Counts reports whether the rows of a part of an output are the ones that count.
func (all Holdings) Counts(part *Part) bool {
	h := all[part.Source]
	return h != nil && h.Find(part.Index).Part == part
}

// Describe fills in what the outputs hold of a file.
func (h *Holding) Describe(f *File) {
	var whole Checksum
	for _, p := range h.Places {
		start, end := p.Range()
		whole, f.Rows, f.Table = whole.Then(p.Checksum, end-start), f.Rows+p.Rows, p.Output.Table
		f.Lost.Add(p.Lost)
		f.Outputs = append(f.Outputs, p.Output.Path)
	}
	if h.Complete() && h.Size == f.Size && h.Stamp == f.Stamp {
		f.Checksum = &whole
	}
}
