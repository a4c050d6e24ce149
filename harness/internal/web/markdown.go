package web

import (
	"html"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/oharness/oharness-operator/internal/lazy"
)

// Past these a text is shown plain: some patterns take a parser quadratic time.
const (
	maxMarkdown = 128 << 10
	maxLine     = 8 << 10
)

// converter has no parser for HTML, which therefore stays text.
var converter = sync.OnceValue(func() goldmark.Markdown {
	htmlParser := func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser() || p.Value == parser.NewRawHTMLParser()
	}
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), htmlParser)...),
			parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), htmlParser)...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
			parser.WithASTTransformers(util.Prioritized(linkSanitizer{}, 0)))),
		goldmark.WithExtensions(
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.Strikethrough, extension.Linkify),
	)
})

// Markdown returns HTML that loads nothing and runs nothing.
func Markdown(source string) string {
	plain := len(source) > maxMarkdown
	for line := range strings.Lines(source) {
		plain = plain || len(line) > maxLine
	}
	var out strings.Builder
	if !plain {
		err := converter().Convert([]byte(source), &out)
		if err == nil {
			return out.String()
		}
	}
	return `<p class="plain">` + html.EscapeString(source) + "</p>"
}

var webAddress = lazy.Regexp(`(?i)^(https?://|mailto:)`)

// linkSanitizer turns an image into a link, and a link that is not to the web into its text.
type linkSanitizer struct{}

func (linkSanitizer) Transform(document *ast.Document, reader text.Reader, _ parser.Context) {
	var links []ast.Node
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		kind := node.Kind()
		if entering && (kind == ast.KindLink || kind == ast.KindImage || kind == ast.KindAutoLink) {
			links = append(links, node)
		}
		return ast.WalkContinue, nil
	})
	for _, old := range links {
		link := ast.NewLink()
		switch old := old.(type) {
		case *ast.Link:
			link.Destination = old.Destination
		case *ast.Image:
			link.Destination = old.Destination
		case *ast.AutoLink:
			link.Destination = old.URL(reader.Source())
			old.AppendChild(old, ast.NewString(old.Label(reader.Source())))
		}
		var replacement ast.Node = link
		if !webAddress().Match(link.Destination) {
			replacement = ast.NewEmphasis(1)
		}
		for old.HasChildren() {
			replacement.AppendChild(replacement, old.FirstChild())
		}
		old.Parent().ReplaceChild(old.Parent(), old, replacement)
	}
}
