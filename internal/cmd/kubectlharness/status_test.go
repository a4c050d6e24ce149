package kubectlharness

import (
	"context"
	"errors"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// keptLog is a cluster in which every Secret holds a log.
type keptLog struct {
	client.Client
	text string
	err  error
}

func (c keptLog) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if secret, ok := into.(*corev1.Secret); ok {
		secret.Data = map[string][]byte{v1.LogKey: []byte(c.text)}
	}
	return c.err
}

var _ = Describe("The status of a Harness", func() {
	show := func(ctx context.Context, cluster keptLog, status v1.HarnessStatus) string {
		var out strings.Builder
		harness := &v1.Harness{ObjectMeta: metav1.ObjectMeta{Name: "agent"}, Status: status}
		(&app{out: inert{&out}}).showStatus(ctx, &kube{Client: cluster, namespace: "team"}, harness)
		return out.String()
	}
	rolledBack := v1.HarnessStatus{Conditions: []metav1.Condition{{
		Type: v1.ConditionReady, Status: metav1.ConditionFalse,
		Message: `it failed. The failed pod's log is kept in Secret "agent-harness-log".`,
	}}}

	It("shows the complaints in a kept log as text", func(ctx context.Context) {
		log := `{"level":"INFO","msg":"serving"}` + "\npanic: \x1b[2Jboom\n"
		Expect(show(ctx, keptLog{text: log}, rolledBack)).
			To(And(ContainSubstring(`  panic: \u001b[2Jboom`), Not(ContainSubstring("serving"))))
	})

	It("names the right that a kept log needs", func(ctx context.Context) {
		forbidden := apierrors.NewForbidden(corev1.Resource("secrets"), "agent-harness-log", errors.New("no"))
		Expect(show(ctx, keptLog{err: forbidden}, rolledBack)).
			To(ContainSubstring("you need the right to get secrets/agent-harness-log"))
	})

	It("lists every warning", func(ctx context.Context) {
		warnings := []v1.Warning{
			{Reason: "StorageLow", Message: "first"}, {Reason: "RuleMatchesNoTool", Message: "second"},
		}
		Expect(show(ctx, keptLog{}, v1.HarnessStatus{Warnings: warnings})).
			To(MatchRegexp(`StorageLow +first\nRuleMatchesNoTool +second\n`))
	})
})
