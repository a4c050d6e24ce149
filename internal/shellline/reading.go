package shellline

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// reading is a line as one kind of shell reads it.
type reading struct {
	line     string
	commands []string
	// plain is true if every node is on the allowlist.
	plain bool
}

func read(line string, language syntax.LangVariant) (reading, error) {
	file, err := syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(line), "")
	if err != nil {
		return reading{}, err
	}
	r := reading{line: line, plain: true}
	syntax.Walk(file, r.visit)
	return r, nil
}

func (r *reading) visit(node syntax.Node) bool {
	if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		words := make([]string, len(call.Args))
		for i, word := range call.Args {
			words[i] = r.unquote(word.Parts, false)
		}
		r.commands = append(r.commands, strings.Join(words, " "))
	}
	r.plain = r.plain && r.isPlain(node)
	return true
}

// isPlain is the allowlist. It judges a node without its children, which are visited in their turn.
func (r *reading) isPlain(node syntax.Node) bool {
	switch n := node.(type) {
	case nil, *syntax.File, *syntax.Subshell, *syntax.Block, *syntax.IfClause, *syntax.Lit:
		return true
	case *syntax.Stmt:
		return n.Cmd != nil && !n.Coprocess
	case *syntax.BinaryCmd:
		return n.Op == syntax.AndStmt || n.Op == syntax.OrStmt || n.Op == syntax.Pipe
	case *syntax.CallExpr:
		return len(n.Assigns) == 0 && len(n.Args) > 0 && r.isPlainCall(n.Args)
	case *syntax.Redirect:
		return isPlainRedirect(n)
	case *syntax.Word:
		return !onlyBashExpands(n)
	case *syntax.SglQuoted:
		return !n.Dollar
	case *syntax.DblQuoted:
		return !n.Dollar
	case *syntax.ParamExp:
		return r.isPlainVariable(n)
	}
	return false
}

// isPlainCall reports whether the first word is the name of a command as it stands. With a space in it, it would look
// like another command and its argument.
func (r *reading) isPlainCall(words []*syntax.Word) bool {
	name := r.unquote(words[0].Parts, false)
	if name == "printf" || name == "test" || name == "[" {
		// In bash these take -v and a variable, and run the substitutions in its subscript, however it was quoted.
		return !slices.ContainsFunc(words[1:], func(word *syntax.Word) bool {
			text := r.unquote(word.Parts, false)
			return strings.HasPrefix(text, "-v") || strings.ContainsAny(text, "$`*?[")
		})
	}
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+:@-"
	return name != "" && strings.Trim(name, nameCharacters) == ""
}

// isPlainVariable takes $NAME, ${NAME} and $?. Only bash sets $_, to a word that the line chooses.
func (r *reading) isPlainVariable(expansion *syntax.ParamExp) bool {
	if expansion.Param == nil {
		return false
	}
	name := expansion.Param.Value
	text := r.source(expansion)
	isKnown := name == "?" || syntax.ValidName(name) && name != "_" && !strings.HasPrefix(name, "BASH")
	return isKnown && (text == "$"+name || text == "${"+name+"}")
}

func isPlainRedirect(redirect *syntax.Redirect) bool {
	if redirect.N != nil && !slices.Contains([]string{"0", "1", "2"}, redirect.N.Value) {
		return false
	}
	target := redirect.Word.Lit()
	if redirect.Op == syntax.DplOut {
		return target == "1" || target == "2"
	}
	opens := redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut || redirect.Op == syntax.RdrIn
	return opens && target == "/dev/null"
}

// onlyBashExpands reports whether a word may hold a brace expansion, or a tilde that is not simply the home folder.
func onlyBashExpands(word *syntax.Word) bool {
	var unquoted strings.Builder
	for _, part := range word.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			unquoted.WriteString(literal.Value)
		} else {
			unquoted.WriteByte('x')
		}
	}
	text := unquoted.String()
	_, braced, _ := strings.Cut(text, "{")
	braced = braced[:max(0, strings.LastIndex(braced, "}"))]
	first, _, _ := strings.Cut(text, "/")
	return strings.Contains(braced, ",") || strings.Contains(braced, "..") ||
		strings.HasPrefix(first, "~") && first != "~" || strings.Contains(text, "=~") || strings.Contains(text, ":~")
}

// unquote removes quotes and backslashes. Expansions stay as they were written.
func (r *reading) unquote(parts []syntax.WordPart, inQuotes bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(p.Value, inQuotes))
		case *syntax.SglQuoted:
			text.WriteString(p.Value)
		case *syntax.DblQuoted:
			text.WriteString(r.unquote(p.Parts, true))
		default:
			text.WriteString(r.source(part))
		}
	}
	return text.String()
}

func unescape(literal string, inQuotes bool) string {
	var text strings.Builder
	for i := 0; i < len(literal); i++ {
		isEscape := literal[i] == '\\' && i+1 < len(literal)
		if isEscape && (!inQuotes || strings.IndexByte("$`\"\\", literal[i+1]) >= 0) {
			i++
		}
		text.WriteByte(literal[i])
	}
	return text.String()
}

func (r *reading) source(node syntax.Node) string {
	end := min(node.End().Offset(), uint(len(r.line)))
	return r.line[min(node.Pos().Offset(), end):end]
}
