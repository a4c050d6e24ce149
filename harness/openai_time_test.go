package harness_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// complete needs no network, and so works on the fake clock. Headers come in pairs of name and value.
func (r *rig) complete(ctx context.Context, body string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(
		ctx, http.MethodPost, "http://localhost"+completions, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	recorder := httptest.NewRecorder()
	r.Handler(harness.HandlerOptions{}).ServeHTTP(recorder, request)
	return recorder
}

func TestACompletionsSessionIsDeletedADayAfterItsLastTurn(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		open := func(prompt string) string { return r.complete(ctx, chatBody(prompt)).Header().Get(chatSessionHeader) }
		r.start(ctx).complete(ctx, chatBody("kept"), chatSessionHeader, "named")
		continued, left := open("first"), open(secret)
		pass(23 * time.Hour)
		later := open("later")
		r.complete(ctx, chatBody("again"), chatSessionHeader, continued)
		g.Expect(r.Session(ctx, left)).To(HaveField("ID", left))

		pass(71 * time.Minute)

		g.Expect(r.Sessions(ctx, "")).To(HaveField("Items", ConsistOf(
			HaveField("ID", r.session), HaveField("ID", "named"), HaveField("ID", continued), HaveField("ID", later))))
		g.Expect(string(r.storedBytes())).NotTo(ContainSubstring(secret))

		r.restart(ctx)
		pass(23 * time.Hour)

		g.Expect(r.Sessions(ctx, "")).
			To(HaveField("Items", ConsistOf(HaveField("ID", r.session), HaveField("ID", "named"))))
	})
}

func TestAStreamedCompletionIsKeptAliveDuringALongCall(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		slow := plugin.Func("slow", "Wait", func(context.Context, textInput) (string, error) {
			time.Sleep(50 * time.Second)
			return "finished", nil
		}, plugin.ReadOnly)

		answered := r.withTools(slow).start(ctx).complete(ctx, chatBody("call slow", chatStreamed))

		g.Expect(answered.Body.String()).
			To(MatchRegexp(`"role":"assistant".*\n\n(: keep-alive\n\n){3}data: .*finished`))
	})
}

func TestARetryIsNotRefusedForWhatACompletionDidLongAgo(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		r.withPermissions(config.Permissions{Allow: []string{"send"}}).withTools(echo("send"))
		r.start(ctx).complete(ctx, chatBody("call send"))
		pass(14 * time.Minute)
		g.Expect(r.complete(ctx, chatBody("call send"), chatRetryHeader, "1")).To(HaveHTTPStatus(http.StatusConflict))

		pass(2 * time.Minute)

		g.Expect(r.complete(ctx, chatBody("call send"), chatRetryHeader, "1")).To(HaveHTTPStatus(http.StatusOK))
	})
}
