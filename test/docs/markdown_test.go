package docs_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// page is what the specs check of one Markdown file.
type page struct {
	headings []string
	links    []string
	blocks   []codeBlock
}

type codeBlock struct {
	language string
	// line is that of the opening fence.
	line int
	text string
}

// pagePaths returns the README and every page under docs, relative to the root.
func pagePaths() []string {
	paths := []string{"README.md"}
	Expect(fs.WalkDir(os.DirFS(root), "docs", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			paths = append(paths, path)
		}
		return err
	})).To(Succeed())
	return paths
}

func parsePage(markdown string) page {
	var parsed page
	source := []byte(markdown)
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	walk(document, func(node ast.Node) {
		switch node := node.(type) {
		case *ast.Heading:
			parsed.headings = append(parsed.headings, plainText(node, source))
		case *ast.Link:
			parsed.links = append(parsed.links, string(node.Destination))
		case *ast.Image:
			parsed.links = append(parsed.links, string(node.Destination))
		case *ast.FencedCodeBlock:
			if node.Lines().Len() > 0 {
				parsed.blocks = append(parsed.blocks, codeBlock{
					language: string(node.Language(source)),
					line:     strings.Count(markdown[:node.Lines().At(0).Start], "\n"),
					text:     string(node.Lines().Value(source)),
				})
			}
		}
	})
	return parsed
}

func plainText(parent ast.Node, source []byte) string {
	var plain strings.Builder
	walk(parent, func(node ast.Node) {
		if words, ok := node.(*ast.Text); ok {
			plain.Write(words.Value(source))
		}
	})
	return plain.String()
}

func walk(node ast.Node, visit func(ast.Node)) {
	visit(node)
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		walk(child, visit)
	}
}
