package output

import (
	"github.com/marfil/marfil/internal/conf/property"
	"github.com/marfil/marfil/task"
	"github.com/marfil/marfil/writable"
)

// Text writes each record as its key, a tab or the [Separator], its value and an
// LF, as TextOutputFormat does. Nothing is escaped. A side that is writable.Null
// is left out along with the tab; if both are, there is no line.
func Text(dir string) task.Output { return lineOutput{dir: dir, newLayout: textLayout} }

func isNullClass(d *writable.Descriptor) bool { return d.Class == "org.apache.hadoop.io.NullWritable" }

func textLayout(env *task.Env, key, value *writable.Descriptor) (lineLayout, error) {
	separator := env.Conf.String(property.OutputSeparator, "\t")
	hasKey, hasValue := !isNullClass(key), !isNullClass(value)
	if !hasKey || !hasValue {
		separator = ""
	}
	return lineLayout{appendLine: func(dst, k, v []byte) (_ []byte, err error) {
		if hasKey {
			if dst, err = key.AppendText(dst, k); err != nil {
				return nil, err
			}
		}
		if len(separator) == 1 {
			dst = append(dst, separator[0])
		} else {
			dst = append(dst, separator...)
		}
		if hasValue {
			if dst, err = value.AppendText(dst, v); err != nil {
				return nil, err
			}
		}
		if hasKey || hasValue {
			dst = append(dst, '\n')
		}
		return dst, nil
	}}, nil
}
