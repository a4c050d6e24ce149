package provider_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

func TestProvider(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "What the model providers share")
}

var _ = Describe("Splicing", func() {
	DescribeTable("adds an array to an object", func(object, want string, texts ...string) {
		var lists []provider.Elements
		for _, text := range texts {
			lists = append(lists, provider.Elements(text))
		}
		Expect(string(provider.WithArray([]byte(object), "list", lists...))).To(Equal(want))
	},
		Entry("that is empty", `{}`, `{"list":[1]}`, `1`),
		Entry("that ends in another", `{"a":{}}`, `{"a":{},"list":[1]}`, `1`),
		Entry("of no lists", `{"a":1}`, `{"a":1,"list":[]}`),
		Entry("of empty lists", `{"a":1}`, `{"a":1,"list":[]}`, ``, ``),
		Entry("of several lists", `{"a":1}`, `{"a":1,"list":[1,2,"]"]}`, ``, `1,2`, ``, `"]"`, ``),
	)

	It("adds a field to a copy, since the original goes into later requests", func() {
		object := append(make([]byte, 0, 100), `{"a":1}`...)
		Expect(string(provider.WithField(object, "b", []byte("2")))).To(Equal(`{"a":1,"b":2}`))
		Expect(string(object)).To(Equal(`{"a":1}`))
	})

	It("puts commas only between elements", func() {
		list, err := provider.AppendValues(nil, []string{"a", `"b"`})
		Expect(err).NotTo(HaveOccurred())
		Expect(string(list.Append(nil).Append([]byte("3")))).To(Equal(`"a","\"b\"",3`))
	})

	It("appends an object with an array to a list", func() {
		list := provider.Elements(`0`).AppendWithArray([]byte(`{"a":1}`), "list", []byte("1"), []byte("2"))
		Expect(string(list)).To(Equal(`0,{"a":1,"list":[1,2]}`))
	})

	It("reports a value that does not encode", func() {
		Expect(provider.AppendValues(nil, []any{make(chan int)})).Error().To(HaveOccurred())
	})
})
