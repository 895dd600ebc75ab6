package migrate

import (
	"context"
	"strings"

	"github.com/marfil/marfil/internal/conf/exit"
	"github.com/marfil/marfil/internal/format/classes"
	"github.com/marfil/marfil/internal/format/taskext"
)

// memoFunc is a taskext.Memo.
type memoFunc func(key string, compute func() ([]byte, error)) ([]byte, error)

func (f memoFunc) Once(key string, compute func() ([]byte, error)) ([]byte, error) {
	return f(key, compute)
}

// keepingRaw returns a context in which a class that the jars lack, or that cannot be
// followed, has no layout. Elsewhere that is an error, but no jar covers a whole estate.
func (r *run) keepingRaw(ctx context.Context) context.Context {
	return taskext.WithMemo(ctx, memoFunc(func(key string, compute func() ([]byte, error)) ([]byte, error) {
		return taskext.Once(ctx, key, func() ([]byte, error) {
			schema, err := compute()
			if err == nil || !strings.HasPrefix(key, "class ") || exit.Status(err) == exit.Usage || ctx.Err() != nil {
				return schema, err
			}
			r.env.Warnf("%v", err)
			return nil, nil
		})
	}))
}

// findClasses looks up the classes of the tables whose headers this run has not read.
// The answers travel to the tasks, which may have no jars.
func (r *run) findClasses(ctx context.Context, groups []*group) error {
	flags, err := classes.Read(ctx, r.env)
	for _, g := range groups {
		for side, class := range g.Layout.Classes {
			if err == nil && len(g.Items) > 0 && g.Items[0].Format == "seq" {
				_, _ = flags.Side(side, class, "").Resolve() // the task tells of any fault
			}
		}
	}
	return err
}
