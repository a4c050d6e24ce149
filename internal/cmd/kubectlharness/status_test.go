package kubectlharness

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

var _ = Describe("The status of a Harness", func() {
	const log = `{"level":"INFO","msg":"serving"}` + "\npanic: \x1b[2Jboom\n"
	const secretRoute = "GET /api/v1/namespaces/team/secrets/kept"
	var apiServer *http.ServeMux
	show := func(ctx context.Context, status v1.HarnessStatus) string {
		var out strings.Builder
		harness := &v1.Harness{ObjectMeta: metav1.ObjectMeta{Name: "agent"}, Status: status}
		(&app{stdout: escapingWriter{&out}}).showStatus(ctx, kubeFor(apiServer), harness)
		return out.String()
	}
	failing := func(logs ...v1.LogReference) v1.HarnessStatus {
		return v1.HarnessStatus{Logs: logs, Conditions: []metav1.Condition{
			{Type: v1.ConditionReady, Status: metav1.ConditionFalse, Message: "See: kubectl logs other"},
			{Type: v1.ConditionDegraded, Status: metav1.ConditionTrue, Message: "a plugin failed"},
		}}
	}
	rolledBack := failing(v1.LogReference{Condition: v1.ConditionReady, SecretName: "kept"})

	BeforeEach(func() { apiServer = http.NewServeMux() })

	It("shows the complaints in a kept log as text", func(ctx context.Context) {
		apiServer.HandleFunc(secretRoute, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(corev1.Secret{Data: map[string][]byte{v1.LogKey: []byte(log)}})
		})
		Expect(show(ctx, rolledBack)).
			To(And(ContainSubstring(`  panic: \u001b[2Jboom`), Not(ContainSubstring("serving"))))
	})

	It("names the right that a kept log needs", func(ctx context.Context) {
		apiServer.HandleFunc(secretRoute, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusForbidden)
		})
		Expect(show(ctx, rolledBack)).To(ContainSubstring("you need the right to get secrets/kept"))
	})

	It("shows a pod's log under the condition that it explains, and under no other", func(ctx context.Context) {
		apiServer.HandleFunc("GET /api/v1/namespaces/team/pods/sick/log", func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, log)
		})
		Expect(show(ctx, failing(v1.LogReference{Condition: v1.ConditionDegraded, PodName: "sick"}))).
			To(ContainSubstring("logs other\n\nDegraded: a plugin failed\n\nFrom the log of sick:\n  panic"))
	})

	It("shows only the messages when the operator gives no log", func(ctx context.Context) {
		Expect(show(ctx, failing())).
			To(HaveSuffix("Not ready: See: kubectl logs other\n\nDegraded: a plugin failed\n"))
	})

	It("lists every warning", func(ctx context.Context) {
		warnings := []v1.Warning{
			{Reason: "StorageLow", Message: "first"}, {Reason: "RuleMatchesNoTool", Message: "second"},
		}
		Expect(show(ctx, v1.HarnessStatus{Warnings: warnings})).
			To(MatchRegexp(`StorageLow +first\nRuleMatchesNoTool +second\n`))
	})
})
