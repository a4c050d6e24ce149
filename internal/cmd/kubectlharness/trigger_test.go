package kubectlharness

import (
	"context"
	"errors"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

var _ = Describe("trigger", func() {
	nightly := &v1.HarnessTrigger{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "nightly", UID: "1"},
		Spec: v1.HarnessTriggerSpec{
			Suspend: true, Run: v1.RunTemplate{HarnessRef: v1.LocalReference{Name: "sre"}, Prompt: "Report."},
		},
	}
	cluster := func(faults interceptor.Funcs) *kube {
		scheme := runtime.NewScheme()
		Expect(v1.AddToScheme(scheme)).To(Succeed())
		objects := fake.NewClientBuilder().
			WithScheme(scheme).
			WithObjects(nightly.DeepCopy()).
			WithInterceptorFuncs(faults)
		return &kube{Client: objects.Build(), namespace: "team"}
	}

	It("makes a new run of the trigger each time, and prints its name", func(ctx context.Context) {
		var out strings.Builder
		a, k := &app{stdout: &out}, cluster(interceptor.Funcs{})
		Expect(a.runTrigger(ctx, k, "nightly")).To(Succeed())
		Expect(a.runTrigger(ctx, k, "nightly")).To(Succeed())
		var runs v1.HarnessRunList
		Expect(k.List(ctx, &runs, client.InNamespace("team"), client.MatchingLabels{v1.TriggerLabel: "nightly"})).
			To(Succeed())
		Expect(runs.Items).To(HaveLen(2))
		for _, run := range runs.Items {
			Expect(strings.Fields(out.String())).To(ContainElement("harnessrun.oharness.dev/" + run.Name))
			Expect(run.Spec.RunTemplate).To(Equal(nightly.Spec.Run))
			Expect(metav1.IsControlledBy(&run, nightly)).To(BeTrue())
		}
	})

	It("offers the triggers' names for completion", func(ctx context.Context) {
		Expect(cluster(interceptor.Funcs{}).names(ctx, &v1.HarnessTriggerList{})).To(ConsistOf("nightly"))
	})

	It("says what is missing", func(ctx context.Context) {
		k := cluster(interceptor.Funcs{
			Create: func(context.Context, client.WithWatch, client.Object, ...client.CreateOption) error {
				return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
			},
		})
		Expect(new(app).runTrigger(ctx, k, "weekly")).
			To(MatchError(`there is no HarnessTrigger "weekly" in namespace "team"`))
		Expect(new(app).runTrigger(ctx, k, "nightly")).
			To(MatchError(ContainSubstring("you need the right to create harnessruns.oharness.dev")))
		Expect((&app{url: "http://127.0.0.1"}).trigger(ctx, "nightly")).To(MatchError(ContainSubstring("no --url")))
	})
})
