//go:build e2e

package e2e_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/oharness/oharness-operator/harness/api"
)

// bareTwin returns the manifests of a claim and of a pod that is like the agent's, but that no operator looks after.
func (a *agent) bareTwin(name string) (claim, pod string) {
	GinkgoHelper()
	var model corev1.Pod
	Expect(json.Unmarshal([]byte(kubectl("get pod -o json "+a.pod)), &model)).To(Succeed())
	model.Spec.NodeName = ""
	twin := corev1.Pod{TypeMeta: model.TypeMeta, ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: model.Spec}
	claim = `{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "` + name + `"},
		"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}`
	return claim, strings.Replace(string(must(json.Marshal(twin))), `"claimName":"`+a.pod, `"claimName":"`+name, 1)
}

func reportRatio(name string, measured, floors []time.Duration) {
	ours, floor := median(measured), median(floors)
	AddReportEntry(name, fmt.Sprintf("%.2fx (%s against %s)", float64(ours)/float64(floor), ours, floor))
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2].Round(time.Millisecond)
}

var _ = It("Apply to Ready, against a bare pod with the same volumes", Label("bench"), func() {
	first := deploy("first", "", "")
	untilReady := func(manifest, object string) time.Duration {
		began := time.Now()
		apply(manifest)
		kubectl("wait --for=condition=Ready --timeout=2m " + object)
		defer kubectl("delete --cascade=foreground " + object)
		return time.Since(began)
	}
	var ours, bare []time.Duration
	for i := range 9 {
		name := fmt.Sprint("timed-", i)
		ours = append(ours, untilReady(harnessManifest(name, "first", "model: openai/fake"), "ohar/"+name))
		claim, pod := first.bareTwin(name)
		bare = append(bare, untilReady(claim+pod, "pod/"+name))
	}
	reportRatio("median", ours, bare)
	Expect(first.say("Hello")).To(ContainSubstring("Hello"))
})

var _ = It("The gap of a handover, against a bare pod with the same volumes", Label("bench"), func() {
	const rounds = 9
	a := deployDurable("handed")
	// The twin is of another agent, since a rotation deletes the revision that it would mount.
	claim, pod := deployDurable("unchanged").bareTwin("bare")
	DeferCleanup(func() { kubectl("delete ohar handed unchanged") })
	start := func() time.Duration {
		apply(pod)
		began := time.Now()
		kubectl("wait --for=condition=Ready --timeout=2m pod/bare")
		return time.Since(began)
	}
	stop := func() time.Duration {
		kubectl("delete --wait=false pod/bare")
		began := time.Now()
		kubectl("wait --for=delete --timeout=2m pod/bare")
		return time.Since(began)
	}
	// As in a handover, the claim is bound and has a database.
	apply(claim)
	start()
	stop()

	var starts, replacements []time.Duration
	session := a.whileBusy(1, func() {
		for number := 1; number <= rounds; number++ {
			a.rotateKey(number)
			started := start()
			starts = append(starts, started)
			replacements = append(replacements, started+stop())
		}
	})[0]

	events := a.eventsByType(session.id)
	paused, resumed := events[api.EventTurnPaused], events[api.EventTurnResumed]
	// A pod that is stopped in the last step of a turn has nothing to pause.
	Expect(len(paused)).To(BeNumerically(">", rounds/2))
	Expect(resumed).To(HaveLen(len(paused)))
	var gaps []time.Duration
	for i := range paused {
		gaps = append(gaps, resumed[i].Time.Sub(paused[i].Time))
	}
	AddReportEntry("gaps", fmt.Sprint(gaps))
	reportRatio("median, against a start", gaps, starts)
	reportRatio("median, against a deletion and a start", gaps, replacements)
})
