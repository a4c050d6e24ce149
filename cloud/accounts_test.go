package cloud_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/test/fakecomposio"
)

func withStatus(status string) OmegaMatcher { return HaveField("Status", status) }

var _ = Describe("A user's accounts", func() {
	remove := func(id string) reply { return post(ann, wire.PathLink, fmt.Sprintf(`{"remove": %q}`, id)) }
	accounts := func() []wire.Account {
		var catalog wire.Catalog
		Expect(json.Unmarshal([]byte(post(ann, wire.PathCatalog, `{"accounts": true}`).Body), &catalog)).To(Succeed())
		return catalog.Accounts
	}

	It("are listed and removed by that user alone, also when several fail closed or pass the plan", func() {
		Expect(accounts()).To(And(BeEmpty(), Not(BeNil())))
		service.Connect("bob", "gmail")
		for _, slug := range []string{"gmail", "gmail", "slack", "github"} {
			service.Connect("ann", slug)
		}
		Expect(post(ann, wire.PathCatalog, "{}").Body).NotTo(ContainSubstring("accounts"))
		Expect(accounts()).To(HaveExactElements(
			HaveField("ID", "ca_1"), HaveField("ID", "ca_2"), HaveField("App", "slack"), HaveField("App", "github")))
		Expect(execute(ann, "GMAIL_SEND_EMAIL")).To(refused(409, wire.CodeMultipleAccounts))

		for _, id := range []string{"ca_4", "ca_1"} {
			Expect(remove(id)).To(answered(`{"removed": true}`))
		}
		for _, id := range []string{"ca_0", "ca_1", "ca_2/../ca_0"} {
			Expect(remove(id)).To(refused(409, wire.CodeConnectionRequired))
		}
		Expect(service.State().Accounts[0]).To(withStatus("ACTIVE"))
		Expect(execute(ann, "GMAIL_SEND_EMAIL")).To(succeeded)
		Expect(service.State().Executions).To(ConsistOf(HaveField("Account", "ca_2")))
	})

	It("are not asked about together with an app", func() {
		Expect(post(ann, wire.PathLink, `{"app": "gmail", "remove": "ca_0"}`)).
			To(refused(400, wire.CodeInvalidRequest))
		Expect(post(ann, wire.PathCatalog, `{"app": "gmail", "accounts": true}`)).
			To(refused(400, wire.CodeInvalidRequest))
		Expect(service.State().Requests).To(BeZero())
	})
})

var _ = Describe("A new link", func() {
	It("ends the user's earlier ones for that app, also when several are asked for at once", func() {
		Expect(post(issuer.Token("bob", nil), wire.PathLink, app("gmail"))).To(succeeded)
		Expect(post(ann, wire.PathLink, app("slack"))).To(succeeded)
		var linking sync.WaitGroup
		for range 2 {
			linking.Go(func() {
				defer GinkgoRecover()
				Expect(post(ann, wire.PathLink, app("gmail"))).To(succeeded)
			})
		}
		linking.Wait()
		Expect(service.State().Accounts).To(HaveExactElements(withStatus("INITIATED"), withStatus("INITIATED"),
			withStatus(fakecomposio.Deleted), withStatus("INITIATED")))
	})

	It("is not given out if an earlier one cannot be ended", func() {
		Expect(post(ann, wire.PathLink, app("gmail"))).To(succeeded)
		service.Change(func(s *fakecomposio.State) { s.Fail[s.Accounts[0].ID] = http.StatusForbidden })
		Expect(post(ann, wire.PathLink, app("gmail"))).To(refused(502, wire.CodeProviderError))
	})
})
