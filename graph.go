package marfil

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"

	"github.com/marfil/marfil/internal/exec/engine"
)

// node is the identity of a dataset or a side value, and its place in the graph.
type node struct {
	step    engine.Step
	parents []*node
	// state is that of the loop whose rounds change the node, if any does.
	state *node
	// input, if set, stands for the node: all datasets that read one input are one.
	input any
	// compile is called once in each compilation, and returns a flow or a side's reader.
	compile func(*compiler) (any, error)
}

func (n *node) identity() any {
	if n.input != nil {
		return n.input
	}
	return n
}

var errNestedLoop = errors.New("a Loop inside another cannot use the outer one's state")

func newNode(step engine.Step, parents ...*node) (n *node, err error) {
	n = &node{step: step, parents: parents}
	for _, parent := range parents {
		switch {
		case parent == nil || parent.state == nil:
		case n.state != nil && n.state != parent.state:
			err = errNestedLoop
		default:
			n.state = parent.state
		}
	}
	return n, err
}

// called returns the step that the user's code is making.
func called(name string) engine.Step {
	own := reflect.TypeFor[node]().PkgPath()
	var callers [8]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for {
		frame, more := frames.Next()
		switch {
		case strings.HasPrefix(frame.Function, own+".") && more:
		case strings.HasPrefix(frame.Function, own+"/internal/") && !strings.HasSuffix(frame.File, "_test.go"):
			return engine.Step{Name: name}
		default:
			return engine.Step{Name: name, At: fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)}
		}
	}
}

// use is how a job's graph uses a node.
type use struct {
	count int
	// eachRound means that a loop reads it again and again.
	eachRound bool
	compiled  any
}

// count notes one more use of a node, and at the first, of its parents.
func (c *compiler) count(n *node, eachRound bool) {
	u := c.uses[n.identity()]
	if u == nil {
		u = new(use)
		c.uses[n.identity()] = u
		for _, parent := range n.parents {
			c.count(parent, n.state != nil && parent.state == nil)
		}
	}
	u.count, u.eachRound = u.count+1, u.eachRound || eachRound
}

// compiled returns what a node compiles to, the same for all its uses.
func (c *compiler) compiled(n *node) (_ any, err error) {
	u := c.uses[n.identity()]
	if u.compiled == nil {
		u.compiled, err = n.compile(c)
	}
	return u.compiled, err
}

// compileConstants compiles all that a loop's body reads and its rounds do not change.
func (c *compiler) compileConstants(n *node, seen map[*node]bool) error {
	if n.state == nil {
		_, err := c.compiled(n)
		return err
	}
	for _, parent := range n.parents {
		if !seen[parent] {
			seen[parent] = true
			if err := c.compileConstants(parent, seen); err != nil {
				return err
			}
		}
	}
	return nil
}
