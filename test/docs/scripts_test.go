package docs_test

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	mergePatch = regexp.MustCompile(`^kubectl patch (\w+) \S+ --type=merge -p '([^']*)'$`)

	kindsByResource = map[string]string{
		"harness": "Harness", "ohar": "Harness",
		"runtimepluginset": "RuntimePluginSet", "rps": "RuntimePluginSet",
		"harnessrun": "HarnessRun", "hrun": "HarnessRun",
		"harnesstrigger": "HarnessTrigger", "htrig": "HarnessTrigger",
	}
)

// examplesInScript returns the here-documents that are manifests, configs or Helm values, and the merge patches of our
// kinds as labelled fragments. Variables stay as they are written.
func examplesInScript(script string) (examples []string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Redirect:
			if body := hereDocument(script, node); isExample(body) {
				examples = append(examples, body)
			}
		case *syntax.CallExpr:
			patch := mergePatch.FindStringSubmatch(sourceOf(script, node))
			if patch != nil && kindsByResource[patch[1]] != "" {
				examples = append(examples, "# "+kindsByResource[patch[1]]+"\n"+patch[2])
			}
		}
	}
	return examples, nil
}

func isExample(body string) bool {
	return manifestField.MatchString(body) || strings.HasPrefix(body, "# Config of ") || labelOf(body) == helmLabel
}

// hereDocument returns "" for any other redirection.
func hereDocument(script string, redirect *syntax.Redirect) string {
	if redirect.Hdoc == nil {
		return ""
	}
	delimiter := strings.Trim(sourceOf(script, redirect.Word), `'"\`)
	body, _, _ := strings.Cut(script[redirect.Hdoc.Pos().Offset():], "\n"+delimiter+"\n")
	return body + "\n"
}

func sourceOf(script string, node syntax.Node) string {
	return script[node.Pos().Offset():node.End().Offset()]
}
