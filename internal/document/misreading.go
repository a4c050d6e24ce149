package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/oharness/oharness-operator/internal/lazy"
)

// These tell a JSON comment in an unquoted scalar from a URL, a path or a glob.
var (
	commentInName   = lazy.Regexp(`^(//|/\*).*[\s"]|^//+[^/]*$|^/\*.+\*/\w`)
	commentInBraces = lazy.Regexp(`^(//|/\*).*[\s"]|^//+$|^(-?\d[\d.eE+-]*|true|false|null)\s*(//|/\*)`)
	commentInJSON   = lazy.Regexp(`(^|\s)(//|/\*)`)
)

// typography is what a web page or a word processor makes of an indent or a quotation mark.
var typography = lazy.Regexp(`^[\x{a0}“”„]`)

// checkYAMLReading refuses a document of which YAML would take a JSON comment or pasted typography for data, or drop
// what follows a brace that closes too early.
func checkYAMLReading(text []byte, meantAsJSON bool) error {
	var root yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&root)
	if misread := checkScalars(&root, meantAsJSON); misread != nil {
		return misread
	}
	if err == nil {
		err = decoder.Decode(new(yaml.Node))
	}
	if meantAsJSON && err != nil && !errors.Is(err, io.EOF) {
		return errors.New("goes on after its end")
	}
	return nil
}

func checkScalars(parent *yaml.Node, meantAsJSON bool) error {
	for i, node := range parent.Content {
		isUnquoted := node.Kind == yaml.ScalarNode && node.Style == 0
		isName := parent.Kind == yaml.MappingNode && i%2 == 0
		isInBraces := parent.Style&yaml.FlowStyle != 0
		switch {
		case !isUnquoted:
			if err := checkScalars(node, meantAsJSON); err != nil {
				return err
			}
		case isName && commentInName().MatchString(node.Value),
			isInBraces && commentInBraces().MatchString(node.Value),
			meantAsJSON && commentInJSON().MatchString(node.Value):
			return fmt.Errorf(`is YAML with a JSON comment (line %d); begin a comment with "#", or quote the text`,
				node.Line)
		case (isName || meantAsJSON) && typography().MatchString(node.Value):
			return fmt.Errorf("has a no-break space or a curly quote (line %d); type a plain one", node.Line)
		}
	}
	return nil
}
