package harness_test

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// routeRights is what a route answers while the owner's session waits for approval. It answers nobody with 401, and an
// unlisted caller with 403.
type routeRights struct {
	body                          string
	other, owner, approver, admin int
}

var rightsByRoute = map[string]routeRights{
	"GET /v1/sessions":                             {"", 200, 200, 200, 200},
	"POST /v1/sessions":                            {"{}", 201, 201, 201, 201},
	"GET /v1/sessions/{id}":                        {"", 404, 200, 200, 200},
	"PUT /v1/sessions/{id}":                        {"{}", 404, 200, 200, 200},
	"PATCH /v1/sessions/{id}":                      {`{"title": "new"}`, 404, 200, 403, 403},
	"DELETE /v1/sessions/{id}":                     {"", 404, 409, 403, 409},
	"POST /v1/sessions/{id}/turns":                 {turnBody("hello"), 404, 409, 403, 403},
	"GET /v1/sessions/{id}/turns":                  {"", 404, 200, 200, 200},
	"PUT /v1/sessions/{id}/turns/{turnId}":         {turnBody(`call send {"text": "private"}`), 404, 200, 403, 403},
	"GET /v1/sessions/{id}/turns/{turnId}":         {"", 404, 200, 200, 200},
	"POST /v1/sessions/{id}/turns/{turnId}/cancel": {"", 404, 200, 403, 200},
	"GET /v1/sessions/{id}/events":                 {"", 404, 200, 200, 200},
	"GET /v1/sessions/{id}/history":                {"", 404, 200, 200, 200},
	"POST /v1/sessions/{id}/cancel":                {"", 404, 204, 403, 204},
	"GET /v1/interactions":                         {"", 200, 200, 200, 200},
	"POST /v1/interactions/{id}":                   {`{"action": "allow"}`, 404, 403, 200, 200},
	"GET /v1/me":                                   {"", 200, 200, 200, 200},
	"GET /v1/context":                              {"", 200, 200, 200, 200},
	"GET /v1/models":                               {"", 200, 200, 200, 200},
	"GET /v1/usage":                                {"", 200, 200, 200, 200},
	"GET /v1/pages":                                {"", 200, 200, 200, 200},
	"GET /v1/pages/{id}":                           {"", 200, 200, 200, 200},
	"POST /v1/pages/{id}":                          {`{"action": "any"}`, 200, 200, 200, 200},
	"POST /v1/tickets":                             {"", 403, 403, 403, 403},

	// That session has none. The tests of attachments fetch one as each caller.
	"GET /v1/sessions/{id}/attachments/{attachmentId}": {"", 404, 404, 404, 404},
}

var _ = Describe("The routes of a team's harness", func() {
	It("are all in the table of rights", func() {
		var described []string
		for route, item := range openAPISpec().Paths.Map() {
			for method := range item.Operations() {
				described = append(described, method+" "+route)
			}
		}
		Expect(slices.Collect(maps.Keys(rightsByRoute))).To(ConsistOf(described))
	})

	request := func(ctx context.Context, m member, route, session string, question api.Interaction) response {
		method, pattern, _ := strings.Cut(route, " ")
		address := strings.NewReplacer("/v1/sessions/{id}", session, "{turnId}", "asking",
			"interactions/{id}", "interactions/"+question.ID, "pages/{id}", "pages/blank").Replace(pattern)
		return m.do(ctx, method, address, rightsByRoute[route].body)
	}

	var t *team
	BeforeEach(func(ctx SpecContext) {
		t = newTeam()
		t.with(newPlugin("pages", func(reg *plugin.Registrar) error {
			return reg.Page(plugin.Page{
				ID: "blank", Title: "Blank",
				Read: func(context.Context) (plugin.PageView, error) {
					form := plugin.PageForm{Action: "any", Label: "Any"}
					return plugin.PageView{Sections: []plugin.PageSection{{Forms: []plugin.PageForm{form}}}}, nil
				},
				Act: func(context.Context, plugin.PageAction) error { return nil },
			})
		}))
		t.start(ctx)
	})

	for _, route := range slices.Sorted(maps.Keys(rightsByRoute)) {
		It(route+" gives each caller their due", func(ctx SpecContext) {
			rights := rightsByRoute[route]
			session, question := t.as("owner").ask(ctx, "send")
			before := t.as("owner").get(ctx, session+"/events").body

			for name, status := range map[string]int{"nobody": 401, "unlisted": 403, "other": rights.other} {
				reply := request(ctx, t.as(name), route, session, question)
				Expect(reply.status).To(Equal(status), name)
				Expect(reply.body).NotTo(Or(ContainSubstring("private"), ContainSubstring(path.Base(session))), name)
			}
			Expect(t.as("owner").get(ctx, session+"/events").body).To(Equal(before))

			for name, status := range map[string]int{
				"owner": rights.owner, "approver": rights.approver, "admin": rights.admin,
			} {
				session, question := t.as("owner").ask(ctx, "send")
				reply := request(ctx, t.as(name), route, session, question)
				Expect(reply.status).To(Equal(status), "%s: %s", name, reply.body)
			}
		})

		if rightsByRoute[route].other != 404 || route == "PUT /v1/sessions/{id}" {
			continue
		}
		It(route+" has no trace of a running session for a user or an approver", func(ctx SpecContext) {
			held := newHeldTool("hold", plugin.ReadOnly)
			t.withTools(held.Tool)
			t.restart(ctx)
			session := t.as("owner").newSession(ctx)
			t.as("owner").submit(ctx, session, "asking", `call hold {"text": "private"}`)
			Eventually(held.entered).Should(Receive())

			for _, name := range []string{"other", "approver"} {
				absent := request(ctx, t.as(name), route, "/v1/sessions/absent", api.Interaction{ID: "absent"})
				reply := request(ctx, t.as(name), route, session, api.Interaction{ID: "absent"})
				Expect(reply.status).To(Equal(404), name)
				Expect(reply.body).To(Equal(absent.body), name)
			}
			close(held.letGo)
			Expect(t.as("owner").wait(ctx, session, "asking").State).To(Equal(api.TurnCompleted))
		})
	}
})
