package cloud_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud"
	"github.com/oharness/oharness-operator/cloud/wire"
)

var _ = Describe("Memory", func() {
	const notes = `"notes": {"tea": {"description": "Drink", "text": "Green"}}`

	It("is kept per user, and refuses a write that is out of date or past the limits", func() {
		options.DataDir = GinkgoT().TempDir()
		Expect(post(ann, wire.PathMemoryPut, "{"+notes+"}")).To(succeeded)
		Expect(post(ann, wire.PathMemoryPut, "{"+notes+"}")).To(refused(409, wire.CodeConflict))
		Expect(post(ann, wire.PathMemoryPut, `{"notes": {"../a": {"description": "a", "text": "a"}}}`)).
			To(refused(400, wire.CodeInvalidRequest))
		Expect(post(ann, wire.PathMemoryGet, "{}").Body).To(ContainSubstring("Green"))
		Expect(post(issuer.Token("bob", nil), wire.PathMemoryGet, "{}")).
			To(answered(`{"user": "bob", "store": "", "revision": ""}`))
		Expect(cloud.New(options)).Error().To(MatchError(ContainSubstring("another gateway")))
	})

	It("has no route without a data directory", func() {
		Expect(post(ann, wire.PathMemoryGet, "{}")).To(refused(404, wire.CodeNotFound))
	})
})
