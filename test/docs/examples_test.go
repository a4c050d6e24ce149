package docs_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/oharness/oharness-operator/test/binary"
	"github.com/oharness/oharness-operator/test/cluster"
)

var (
	documentSeparator = regexp.MustCompile(`(?m)^---\n`)
	manifestField     = regexp.MustCompile(`(?m)^\W*apiVersion\W`)

	errUnlabelled = errors.New(`this is no whole manifest, so its first line must be "# KIND" for a kind of ours, ` +
		`"# Config of PLUGIN", "# Helm values" or "# Not for the cluster: WHAT"`)
)

// checker judges the manual's examples with the programs that a reader would give them to.
type checker struct {
	lab *cluster.Cluster
	// harness is the path of the program.
	harness string
}

func (c checker) checkPage(ctx context.Context, path, markdown string) (faults []string) {
	for _, block := range parsePage(markdown).blocks {
		if err := c.checkBlock(ctx, block); err != nil {
			faults = append(faults, fmt.Sprintf("%s:%d: %v", path, block.line, err))
		}
	}
	return faults
}

func (c checker) checkBlock(ctx context.Context, block codeBlock) error {
	examples, err := examplesIn(block)
	for _, example := range examples {
		for _, document := range documentSeparator.Split(example, -1) {
			err = errors.Join(err, c.checkDocument(ctx, document))
		}
	}
	return err
}

func examplesIn(block codeBlock) ([]string, error) {
	switch {
	case slices.Contains([]string{"yaml", "yml"}, block.language):
		return []string{block.text}, nil
	case slices.Contains([]string{"sh", "bash"}, block.language):
		return examplesInScript(block.text)
	case manifestField.MatchString(block.text):
		return nil, errors.New("a manifest is checked only in a yaml block, or in a here-document of a sh block")
	}
	return nil, nil
}

func labelOf(document string) string {
	firstLine, _, _ := strings.Cut(document, "\n")
	label, isComment := strings.CutPrefix(firstLine, "# ")
	if !isComment {
		return ""
	}
	return label
}

func (c checker) checkDocument(ctx context.Context, document string) error {
	label := labelOf(document)
	if strings.HasPrefix(label, "Not for the cluster: ") {
		return yaml.UnmarshalStrict([]byte(document), new(any))
	}
	var fields map[string]any
	if err := yaml.UnmarshalStrict([]byte(document), &fields); err != nil {
		return err
	}
	pluginID, isConfig := strings.CutPrefix(label, "Config of ")
	switch {
	case isConfig:
		return c.checkConfig(ctx, pluginID, fields)
	case label == helmLabel:
		return checkHelmValues(fields)
	case fields["apiVersion"] != nil:
		return c.apply(ctx, fields)
	}
	manifest, err := complete(label, fields)
	if err != nil {
		return err
	}
	return c.apply(ctx, manifest)
}

var _ = Describe("An example", Ordered, ContinueOnFailure, func() {
	var c checker

	BeforeAll(func(ctx context.Context) {
		var err error
		c.harness, err = binary.Build(ctx, "cmd/oharness", GinkgoT().TempDir())
		Expect(err).NotTo(HaveOccurred())
		c.lab, err = cluster.Start(ctx, root, GinkgoT().TempDir(), "")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(c.lab.Stop)
	})

	It("is accepted, on every page", func(ctx context.Context) {
		var faults []string
		for _, path := range pagePaths() {
			faults = append(faults, c.checkPage(ctx, path, read(path))...)
		}
		Expect(strings.Join(faults, "\n")).To(BeEmpty())
	})

	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a, namespace: new}\n"
	DescribeTable("is refused", func(ctx context.Context, language, text, cause string) {
		markdown := "Text\n\n```" + language + "\n" + text + "\n```\n"
		Expect(c.checkPage(ctx, "page.md", markdown)).
			To(ConsistOf(And(HavePrefix("page.md:3: "), ContainSubstring(cause))))
	},
		Entry("without a label", "yaml", "spec: {model: a/b}", "first line"),
		Entry("with an unknown field", "yaml", "# Harness\nspec: {modle: a/b}", `unknown field "spec.modle"`),
		Entry("without its spec", "yaml", "# Harness\naudit: true", `unknown field "audit"`),
		Entry("with a repeated field", "yaml", "# Harness\nspec: {audit: true, audit: false}", "already set"),
		Entry("against a rule", "yaml", "# HarnessRun\nspec: {timeout: 0s}", "above zero"),
		Entry("in a later document", "yaml", "# Harness\nspec: {}\n---\n"+pod, "spec.containers"),
		Entry("in a here-document", "sh", "kubectl apply -f - <<'EOF'\n"+pod+"EOF", "spec.containers"),
		Entry("in a patch", "sh", `kubectl patch harness a --type=merge -p '{"spec": {"modle": "a/b"}}'`, "spec.modle"),
		Entry("in a script that does not parse", "sh", "echo 'a", "quote"),
		Entry("where it would go unchecked", "console", pod, "checked only"),
		Entry("in a block without a language", "", pod, "checked only"),
		Entry("of an unknown kind", "yaml", "apiVersion: example.com/v1\nkind: Thing", "no matches"),
		Entry("by its plugin", "yaml", "# Config of model-openai\nbaseUrl: http://localhost", "baseUrl"),
		Entry("of an unknown plugin", "yaml", "# Config of absent\na: b", "absent"),
		Entry("with a value that the chart lacks", "yaml", "# Helm values\nhooks: {on-off: 1}", "hooks.on-off"),
		Entry("that is not YAML", "yaml", "# Not for the cluster: a list\n[a", "yaml"),
	)
})
