package cloud_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/test/fakecomposio"
)

func postFor(person, token, path, body string) reply {
	GinkgoHelper()
	return postWith(http.Header{wire.PersonHeader: {url.PathEscape(person)}}, token, wire.PersonPath(path), body)
}

func userOf(status reply) string {
	GinkgoHelper()
	Expect(status).To(succeeded)
	var parsed wire.Status
	Expect(json.Unmarshal([]byte(status.Body), &parsed)).To(Succeed())
	return parsed.User
}

var _ = Describe("A request for a person", func() {
	routes := []string{
		wire.PathCatalog, wire.PathStatus, wire.PathLink, wire.PathExecute, wire.PathMemoryGet, wire.PathMemoryPut,
	}
	sendMail := execution("GMAIL_SEND_EMAIL", fakecomposio.Version, "{}")

	BeforeEach(func() {
		options.AllowSubjects = []string{"ann*"}
		options.DataDir = GinkgoT().TempDir()
	})

	It("has a user id that is made of the realm, the subject and the name", func() {
		options.Realm = "east"
		Expect(userOf(postFor("user:eve", ann, wire.PathStatus, app("gmail")))).
			To(Equal(fmt.Sprintf("east:ann#%x", sha256.Sum256([]byte("user:eve")))))
	})

	It("gives no two pairs one user, nor that of a subject", func() {
		users := map[string]bool{}
		subjects := []string{"ann", "ann#", "ann:user", "anne"}
		names := []string{"user:eve", "user:Eve", "eve", "user:eve/", "user:x/../eve", "user%3Aeve", "a, b", "ève"}
		for _, subject := range subjects {
			token := issuer.Token(subject, nil)
			users[userOf(post(token, wire.PathStatus, app("gmail")))] = true
			for _, name := range names {
				users[userOf(postFor(name, token, wire.PathStatus, app("gmail")))] = true
			}
		}
		Expect(users).To(HaveLen(len(subjects) * (len(names) + 1)))
		lookalike := issuer.Token(wire.PersonUser("ann", "user:eve"), nil)
		Expect(post(lookalike, wire.PathStatus, app("gmail"))).To(refused(401, wire.CodeUnauthorized))
	})

	It("runs on the person's account alone, and the log names them", func() {
		eve := wire.PersonUser("ann", "user:eve")
		service.Connect("ann", "gmail")
		service.Connect(eve, "gmail")
		Expect(postFor("user:Eve", ann, wire.PathExecute, sendMail)).To(refused(409, wire.CodeConnectionRequired))
		Expect(postFor("user:eve", ann, wire.PathExecute, sendMail)).To(succeeded)
		Expect(service.State().Executions).To(ConsistOf(And(HaveField("User", eve), HaveField("Account", "ca_1"))))
		Expect(string(logs.Contents())).To(ContainSubstring("person=user:eve"))
	})

	It("has a memory of its own", func() {
		const put = `{"notes": {"tea": {"description": "Drink", "text": "Green"}}}`
		Expect(postFor("user:eve", ann, wire.PathMemoryPut, put)).To(succeeded)
		Expect(postFor("user:eve", ann, wire.PathMemoryGet, "{}").Body).To(ContainSubstring("Green"))
		Expect([]reply{
			post(ann, wire.PathMemoryGet, "{}"),
			postFor("user:Eve", ann, wire.PathMemoryGet, "{}"),
			postFor("user:eve", issuer.Token("anne", nil), wire.PathMemoryGet, "{}"),
		}).To(HaveEach(And(succeeded, HaveField("Body", Not(ContainSubstring("Green"))))))
	})

	DescribeTable("is refused on every route", func(allowed []string) {
		options.AllowSubjects = allowed
		for _, route := range routes {
			Expect(postFor("user:eve", ann, route, "{}")).To(refused(401, wire.CodeUnauthorized), route)
		}
		Expect(service.State().Requests).To(BeZero())
	},
		Entry("without --allow-subject", nil),
		Entry("from a subject that matches none", []string{"bob"}),
	)

	It("never falls back to the login", func() {
		for _, names := range [][]string{nil, {""}, {"%zz"}, {"a", "b"}, {strings.Repeat("a", 1025)}} {
			Expect(postWith(http.Header{wire.PersonHeader: names}, ann, wire.PersonPath(wire.PathExecute), sendMail)).
				To(refused(400, wire.CodeInvalidRequest), "%v", names)
		}
		Expect(postWith(http.Header{wire.PersonHeader: {"user:eve"}}, ann, wire.PathExecute, sendMail)).
			To(refused(400, wire.CodeInvalidRequest))
		Expect(service.State().Requests).To(BeZero())
	})

	It("draws on the person's rate limit, and on one for all people of the login", func() {
		options.RequestsPerMinute = 1
		limited := refused(429, wire.CodeRateLimited)
		Expect(postFor("user:eve", ann, wire.PathMemoryGet, "{}")).To(succeeded)
		Expect(postFor("user:eve", ann, wire.PathMemoryGet, "{}")).To(limited)
		var replies []reply
		for i := range 400 {
			replies = append(replies, postFor(fmt.Sprint("user:", i), ann, wire.PathMemoryGet, "{}"))
		}
		Expect(replies[:99]).To(HaveEach(succeeded))
		Expect(replies).To(ContainElement(limited))
		Expect(post(ann, wire.PathMemoryGet, "{}")).To(succeeded)
	})
})
