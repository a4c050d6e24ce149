package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// These tell a JSON comment in an unquoted scalar from a URL, a path or a glob.
var (
	commentInName   = regexp.MustCompile(`^(//|/\*).*[\s"]|^//+[^/]*$|^/\*.+\*/\w`)
	commentInBraces = regexp.MustCompile(`^(//|/\*).*[\s"]|^//+$|^(-?\d[\d.eE+-]*|true|false|null)\s*(//|/\*)`)
	commentInJSON   = regexp.MustCompile(`(^|\s)(//|/\*)`)
)

// checkYAMLReading refuses a document of which YAML would take a JSON comment for data, or drop what follows a brace
// that closes too early.
func checkYAMLReading(text []byte, meantAsJSON bool) error {
	var root yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&root)
	if comment := findComment(&root, meantAsJSON); comment != nil {
		return fmt.Errorf(`is YAML with a JSON comment (line %d); begin a comment with "#", or quote the text`,
			comment.Line)
	}
	if err == nil {
		err = decoder.Decode(new(yaml.Node))
	}
	if meantAsJSON && err != nil && !errors.Is(err, io.EOF) {
		return errors.New("goes on after its end")
	}
	return nil
}

func findComment(parent *yaml.Node, meantAsJSON bool) *yaml.Node {
	for i, node := range parent.Content {
		isUnquoted := node.Kind == yaml.ScalarNode && node.Style == 0
		isName := parent.Kind == yaml.MappingNode && i%2 == 0
		isInBraces := parent.Style&yaml.FlowStyle != 0
		switch {
		case !isUnquoted:
			if comment := findComment(node, meantAsJSON); comment != nil {
				return comment
			}
		case isName && commentInName.MatchString(node.Value),
			isInBraces && commentInBraces.MatchString(node.Value),
			meantAsJSON && commentInJSON.MatchString(node.Value):
			return node
		}
	}
	return nil
}
