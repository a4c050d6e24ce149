package breaks_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/oharness/oharness-operator/test/compat/breaks"
)

func TestBreaks(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Breaks")
}

func decoded[T any](text string) (value T) {
	GinkgoHelper()
	Expect(yaml.Unmarshal([]byte(text), &value)).To(Succeed())
	return value
}

func edited(text, from, to string) string {
	GinkgoHelper()
	Expect(text).To(ContainSubstring(from))
	return strings.Replace(text, from, to, 1)
}

const crd = `
spec:
  scope: Namespaced
  names: {kind: Pet, shortNames: [pt]}
  versions:
  - name: v1
    served: true
    schema:
      openAPIV3Schema:
        type: object
        required: [name]
        properties:
          name: {type: string, maxLength: 10, pattern: "^a"}
          mood: {type: string, enum: [calm, wild], default: calm}
          legs: {type: integer, minimum: 2}
          toys: {type: array, items: {type: object, properties: {colour: {type: string}}}}
          tags: {type: object, additionalProperties: {type: boolean}}
`

var _ = DescribeTable("A CRD", func(from, to string, wanted ...string) {
	found := breaks.InCRD(decoded[breaks.CRD](crd), decoded[breaks.CRD](edited(crd, from, to)))
	Expect(found).To(ConsistOf(wanted))
},
	Entry("may gain a field", "  legs:", "  tail: {type: string}\n          legs:"),
	Entry("may gain an object with required fields", "  legs:", "  vet: {required: [name]}\n          legs:"),
	Entry("may gain a value", "calm, wild", "calm, wild, shy"),
	Entry("may lose an enum", "enum: [calm, wild], ", ""),
	Entry("may lose a pattern", `, pattern: "^a"`, ""),
	Entry("may require less", "required: [name]", "required: []"),
	Entry("may widen a bound", "maxLength: 10", "maxLength: 11"),
	Entry("keeps its fields", "legs:", "paws:", "Pet/v1.legs: removed"),
	Entry("keeps the fields of items", "colour:", "color:", "Pet/v1.toys[].colour: removed"),
	Entry("keeps its types", "type: integer", "type: number", `Pet/v1.legs: type changed from "integer" to "number"`),
	Entry("keeps the types in maps", "boolean", "string", `Pet/v1.tags.*: type changed from "boolean" to "string"`),
	Entry("requires nothing new", "[name]", "[name, legs]", "Pet/v1.legs: newly required"),
	Entry("keeps its values", "calm, wild", "calm", "Pet/v1.mood: no longer takes wild"),
	Entry("gains no enum", "minimum: 2", "enum: [2, 4]", "Pet/v1.legs: narrowed to [2 4]"),
	Entry("keeps a default", "default: calm", "default: wild", `Pet/v1.mood: default changed from "calm" to "wild"`),
	Entry("gains no default", "minimum: 2", "default: 4", "Pet/v1.legs: default changed from <nil> to 4"),
	Entry("keeps a pattern", "^a", "^b", `Pet/v1.name: pattern changed from "^a" to "^b"`),
	Entry("lowers no bound", "maxLength: 10", "maxLength: 9", "Pet/v1.name: maxLength lowered to 9"),
	Entry("raises no bound", "minimum: 2", "minimum: 3", "Pet/v1.legs: minimum raised to 3"),
	Entry("gains no bound", "type: array", "type: array, maxItems: 5", "Pet/v1.toys: maxItems lowered to 5"),
	Entry("keeps its versions", "served: true", "served: false", "Pet/v1: no longer served"),
	Entry("keeps its scope", "Namespaced", "Cluster", `Pet: scope changed from "Namespaced" to "Cluster"`),
	Entry("keeps its short names", "[pt]", "[]", `Pet: no longer goes by "pt"`),
)

const help = `Keep pets. Try
  pets --fast

Usage:
  pets [command]

Available Commands:
  feed        Feed one
  walk-far    Walk one

Flags:
      --fast               hurry, as --now does
  -n, --name string        whom (default "rex")

Global Flags:
      --wait duration   how long

Use "pets [command] --help" for more information about a command.
`

var _ = Describe("A command", func() {
	It("is read from its help", func() {
		verbs, flags := breaks.ParseHelp(help)
		Expect(verbs).To(Equal([]string{"feed", "walk-far"}))
		Expect(flags).To(Equal(breaks.Flags{
			"--fast": "bool", "--name": "string", "-n": "--name", "--wait": "duration",
		}))
	})

	It("keeps its verbs, and may gain some", func() {
		old := breaks.Commands{"pets": {}, "pets feed": {}}
		now := breaks.Commands{"pets": {}, "pets walk": {}}
		Expect(breaks.InCommands(old, now)).To(ConsistOf("pets feed: removed"))
	})

	DescribeTable("and its flags", func(from, to string, wanted ...string) {
		_, old := breaks.ParseHelp(help)
		_, now := breaks.ParseHelp(edited(help, from, to))
		Expect(breaks.InCommands(breaks.Commands{"pets": old}, breaks.Commands{"pets": now})).To(ConsistOf(wanted))
	},
		Entry("may gain a shorthand", "      --fast", "  -f, --fast"),
		Entry("may be worded anew", "how long", "for how long"),
		Entry("keep their names", "--wait", "--hold", "pets --wait: removed"),
		Entry("keep their shorthands", "-n, ", "    ", "pets -n: removed"),
		Entry("keep their types", "duration", "int", `pets --wait: meaning changed from "duration" to "int"`),
	)
})

var _ = DescribeTable("A JSON value", func(now string, wanted ...string) {
	Expect(breaks.InJSON(decoded[any](`{a: [{b: 1}], c: null}`), decoded[any](now))).To(ConsistOf(wanted))
},
	Entry("may gain fields", `{a: [{b: 1, x: 2}], c: null, z: 3}`),
	Entry("keeps its fields", `{a: [{}]}`, "$.a[0].b: removed", "$.c: removed"),
	Entry("keeps its values", `{a: [{b: "1"}], c: null}`, `$.a[0].b: value changed from 1 to "1"`),
	Entry("keeps its lists", `{a: [], c: null}`, "$.a: length changed from 1 to 0"),
)

var _ = It("The Go API is all but test, hack and examples", func() {
	Expect(breaks.InGoAPI("example.com/m", `Ignoring internal package example.com/m/internal/x
- ./api.Name: removed
- ./testing.Name: removed
- ./harness/test.Name: removed
- ./test/binary.Build: removed
- ./test/binary.(*Server).Kill: removed
- ./examples.Name: removed
- package example.com/m/hack/bench: removed
- package example.com/m/cloud: removed
`)).To(Equal([]string{
		"./api.Name: removed", "./testing.Name: removed", "./harness/test.Name: removed",
		"package example.com/m/cloud: removed",
	}))
})
