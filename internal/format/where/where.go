// Package where is the condition of --where, in the language of expr-lang/expr.
package where

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/marfil/marfil/internal/types/column"
	"github.com/marfil/marfil/internal/types/shape"
)

// Condition is a records.Filter.
type Condition struct {
	program *vm.Program
	names   []string
}

// Parse compiles a condition.
func Parse(text string) (*Condition, error) {
	tree, err := parser.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%w\nA condition is like: status == 'paid' and qty >= 2", err)
	}
	r := &rewriter{notColumns: map[string]bool{"$env": true}}
	ast.Walk(&tree.Node, visitor(r.findOwnNames))
	program, err := expr.Compile(text, expr.Patch(visitor(r.rewrite)), expr.Function(compareName, compareCall), expr.Function(truthName, truth))
	return &Condition{program, r.names}, err
}

// Names returns the columns that the condition reads.
func (c *Condition) Names() []string { return c.names }

// NewTest returns what tests a row of those columns. A result of nil is false.
func (c *Condition) NewTest() func(columns []*column.Vector, row int) (bool, error) {
	var machine vm.VM
	values := map[string]any{}
	return func(columns []*column.Vector, row int) (bool, error) {
		for i, name := range c.names {
			values[name] = valueOf(columns[i], row)
		}
		result, err := machine.Run(c.program, values)
		if err != nil {
			return false, err
		}
		holds, isBool := result.(bool)
		if !isBool && result != nil {
			return false, fmt.Errorf("it gives %v, which is neither true nor false", result)
		}
		return holds, nil
	}
}

func valueOf(v *column.Vector, row int) any {
	switch t := v.Type.Logical(); {
	case v.IsNull(row):
		return nil
	case t.Kind == shape.Bool:
		return v.Ints[row] != 0
	case t.Kind == shape.Char:
		return string(rune(v.Ints[row]))
	case (t.Kind == shape.U64 || t.Kind == shape.ULEB) && uint64(v.Ints[row]) > math.MaxInt64:
		return uint64(v.Ints[row])
	case v.Storage == column.Ints:
		return int(v.Ints[row])
	case t.Kind == shape.F32:
		// The number as it is printed, so that it equals the same digits in the condition.
		f, _ := strconv.ParseFloat(strconv.FormatFloat(v.Floats[row], 'g', -1, 32), 64)
		return f
	case v.Storage == column.Floats:
		return v.Floats[row]
	case v.Storage == column.Times:
		return v.Time(row)
	case t.Kind == shape.Decimal:
		return decimalOf(string(v.Bytes(row)))
	case v.Storage <= column.JSON:
		return string(v.Bytes(row))
	}
	return nestedValue(v, row)
}

func nestedValue(v *column.Vector, row int) any {
	members := map[string]any{}
	if v.Storage == column.Struct {
		for i, f := range v.Type.Logical().Fields {
			members[f.Name] = valueOf(v.Children[i], row)
		}
		return members
	}
	items := []any{}
	for i := v.Offsets[row]; i < v.Offsets[row+1]; i++ {
		if item := valueOf(v.Children[0], i); v.Storage == column.List {
			items = append(items, item)
		} else {
			members[fmt.Sprint(item)] = valueOf(v.Children[1], i)
		}
	}
	if v.Storage == column.List {
		return items
	}
	return members
}

type visitor func(*ast.Node)

func (visit visitor) Visit(node *ast.Node) { visit(node) }

// rewriter finds the columns of a condition, and gives its operators SQL's ways with NULL.
type rewriter struct {
	notColumns map[string]bool
	names      []string
	variables  int
}

func (r *rewriter) findOwnNames(node *ast.Node) {
	if declared, ok := (*node).(*ast.VariableDeclaratorNode); ok {
		r.notColumns[declared.Name] = true
	}
}

func (r *rewriter) addName(name string) {
	if !r.notColumns[name] && !slices.Contains(r.names, name) && name != compareName && name != truthName {
		r.names = append(r.names, name)
	}
}

func call(name string, arguments ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
}

func identifier(name string) ast.Node { return &ast.IdentifierNode{Value: name} }

// let evaluates an operand once, and gives decided if it is the given constant.
func (r *rewriter) let(operand *ast.Node, constant, decided, rest ast.Node) ast.Node {
	r.variables++
	name, value := fmt.Sprint("$", r.variables), *operand
	*operand = identifier(name)
	test := &ast.BinaryNode{Operator: "==", Left: identifier(name), Right: constant}
	return &ast.VariableDeclaratorNode{Name: name, Value: value, Expr: &ast.ConditionalNode{Cond: test, Exp1: decided, Exp2: rest}}
}

// unlessNil makes an operation nil if an operand is.
func (r *rewriter) unlessNil(operation ast.Node, operands ...*ast.Node) ast.Node {
	for _, operand := range slices.Backward(operands) {
		switch (*operand).(type) {
		case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode:
		default:
			operation = r.let(operand, &ast.NilNode{}, &ast.NilNode{}, operation)
		}
	}
	return operation
}

func (r *rewriter) rewrite(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if strings.EqualFold(n.Value, "null") {
			ast.Patch(node, &ast.NilNode{})
		} else {
			r.addName(n.Value)
		}
	case *ast.MemberNode:
		root, isName := n.Node.(*ast.IdentifierNode)
		if name, ok := n.Property.(*ast.StringNode); ok && isName && root.Value == "$env" {
			r.addName(name.Value)
		} else if !n.Method && !n.Optional {
			ast.Patch(node, r.unlessNil(n, &n.Node))
		}
	case *ast.BuiltinNode:
		if len(n.Arguments) > 0 {
			ast.Patch(node, r.unlessNil(n, &n.Arguments[0]))
		}
	case *ast.UnaryNode:
		ast.Patch(node, r.unlessNil(n, &n.Node))
	case *ast.BinaryNode:
		ast.Patch(node, r.rewriteBinary(n))
	}
}

func (r *rewriter) rewriteBinary(n *ast.BinaryNode) ast.Node {
	_, leftNil := n.Left.(*ast.NilNode)
	_, rightNil := n.Right.(*ast.NilNode)
	switch n.Operator {
	case "??":
		return n
	case "and", "&&", "or", "||":
		decisive := n.Operator == "or" || n.Operator == "||"
		arguments := []ast.Node{&ast.BoolNode{Value: decisive}, n.Left, n.Right}
		return r.let(&arguments[1], &ast.BoolNode{Value: decisive}, &ast.BoolNode{Value: decisive}, call(truthName, arguments...))
	case "==", "!=", "<", "<=", ">", ">=", "in":
		if leftNil || rightNil {
			return n
		}
		return call(compareName, &ast.StringNode{Value: n.Operator}, n.Left, n.Right)
	}
	return r.unlessNil(n, &n.Left, &n.Right)
}
