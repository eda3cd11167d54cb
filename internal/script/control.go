package script

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (sh *shell) test(expression syntax.TestExpr) {
	switch e := expression.(type) {
	case *syntax.Word:
		sh.narrow(sh.text(e))
	case *syntax.BinaryTest:
		sh.test(e.X)
		sh.test(e.Y)
	case *syntax.ParenTest:
		sh.test(e.X)
	case *syntax.UnaryTest:
		if word, isWord := e.X.(*syntax.Word); isWord {
			sh.text(word)
		} else {
			sh.test(e.X)
		}
	}
}

func (sh *shell) forLoop(loop *syntax.ForClause, input string) string {
	iteration, overWords := loop.Loop.(*syntax.WordIter)
	if !overWords {
		return sh.perhaps(loop.Do, input)
	}
	items := sh.parameters
	if iteration.InPos.IsValid() {
		items = sh.fields(iteration.Items)
	}
	var output strings.Builder
	for _, item := range items {
		sh.variables[iteration.Name.Value] = item
		output.WriteString(sh.block(loop.Do, input))
	}
	return output.String()
}

// whileLoop runs the body once for each line of input, as "while read" would, and else once.
func (sh *shell) whileLoop(loop *syntax.WhileClause, input string) string {
	var output strings.Builder
	for line := range strings.SplitSeq(strings.TrimSuffix(input, "\n"), "\n") {
		if !sh.afford(stepWork) {
			break
		}
		sh.block(loop.Cond, line)
		output.WriteString(sh.perhaps(loop.Do, ""))
	}
	return output.String()
}
