package shape

import (
	"fmt"
	"strconv"
	"strings"
)

func (p printer) form(t *Type) string {
	switch f := t.Form; t.Codec {
	case CodecRecord:
		return "{" + p.members(f.Wire, f) + "}"
	case CodecIf:
		if f.Else != nil {
			return fmt.Sprintf("%s if %s else %s", p.typ(f.Wire), f.Expr, p.typ(f.Else))
		}
		return fmt.Sprintf("%s if %s", p.typ(f.Wire), f.Expr)
	case CodecCounted:
		return strings.Replace(p.body(f.Wire), "(rest", "(="+f.Expr.String(), 1)
	case CodecComputed:
		return fmt.Sprintf("computed(%s,%s)", f.Wire.Kind, f.Expr)
	case CodecInstance:
		return fmt.Sprintf("instance(%s)", f.Expr)
	case CodecRepeat:
		return fmt.Sprintf("repeat%s until %s", p.form(f.Wire), f.Expr)
	case CodecEnum:
		return fmt.Sprintf("enum(%s){%s}", f.Wire.Kind, symbols(f.Symbols))
	case CodecOffset:
		return fmt.Sprintf("offset(%s,%d)", f.Wire.Kind, f.Offset)
	case CodecAvro:
		return fmt.Sprintf("avro(%q)", f.Text)
	case CodecGzip, CodecJSON:
		return fmt.Sprintf("%s(%s,%s)", t.Codec, t.Len, p.typ(f.Wire))
	case CodecProtobuf, CodecThrift:
		return fmt.Sprintf("%s(%s){%s}", t.Codec, t.Len, p.members(f.Wire, f))
	default:
		return t.Codec + "(" + p.typ(f.Wire) + ")"
	}
}

func symbols(all []Symbol) string {
	texts, next := make([]string, len(all)), int64(0)
	for i, s := range all {
		if texts[i] = quote(s.Name); s.Number != next {
			texts[i] += "=" + strconv.FormatInt(s.Number, 10)
		}
		next = s.Number + 1
	}
	return strings.Join(texts, ",")
}

// members prints a struct's fields, with what its form adds to them.
func (p printer) members(t *Type, form *Form) string {
	var texts []string
	refusals := form.Refusals
	refuseBefore := func(i int) {
		for ; len(refusals) > 0 && refusals[0].Before == i; refusals = refusals[1:] {
			texts = append(texts, fmt.Sprintf("refuse %q if %s", refusals[0].Reason, refusals[0].If))
		}
	}
	for i, f := range t.Fields {
		refuseBefore(i)
		names := []string{quote(f.Name)}
		for _, old := range f.Was {
			names = append(names, quote(old))
		}
		text := strings.Join(names, " was ") + ":" + p.typ(f.Type)
		if form.Numbers != nil {
			text += "=" + strconv.FormatInt(form.Numbers[i], 10)
		}
		texts = append(texts, text)
	}
	refuseBefore(len(t.Fields))
	return strings.Join(texts, ",")
}

// Quote spells the name of a field, a type or a class.
func Quote(name string) string { return quote(name) }

// Indent breaks a schema that is too long for one line into a line for each field.
func Indent(text string) string {
	const longestLine = 100
	if len(text) <= longestLine {
		return text
	}
	var out strings.Builder
	// open holds, for each bracket, whether it has lines inside.
	open, depth := []bool{true}, 1
	line := func() { out.WriteString("\n" + strings.Repeat("    ", depth)) }
	line()
	for t, after := scan(text, 0); t.kind != end; t, after = scan(text, after) {
		lined := open[len(open)-1]
		if t.is(")") || t.is("}") {
			if open = open[:len(open)-1]; lined {
				depth--
				line()
			}
		}
		switch {
		case (t.is(",") || t.is(";")) && lined && (t.is(";") || text[after] != ' '):
			line()
			continue
		case t.is(",") && text[after] != ' ' || t.is(":") && text[t.at-1] != ' ':
			out.WriteString(t.text + " ")
			continue
		case t.at > 1 && text[t.at-1] == ' ' && text[t.at-2] != ';':
			out.WriteByte(' ')
		}
		if out.WriteString(text[t.at:after]); t.is("(") || t.is("{") {
			_, rest := scan(text, after)
			if open = append(open, t.is("{") && strings.HasPrefix(text[rest:], ":")); open[len(open)-1] {
				depth++
				line()
			}
		}
	}
	return out.String() + "\n  "
}
