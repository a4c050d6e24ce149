package controllers_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// answerProbes replies in the pod's place, and has the operator ask.
func answerProbes(pod *corev1.Pod, code int, body string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}))
	DeferCleanup(server.Close)
	routeProbes(pod, server.Listener.Addr().String())
}

func routeProbes(pod *corev1.Pod, to string) {
	lab.Node.Route(pod.Status.PodIP, v1.StatusPort, to)
	edit(podName, func(p *corev1.Pod) { p.Annotations["touched"] += "x" })
}

var _ = Describe("A pod's report", func() {
	It("that cannot be had has its cause in status, and its error in the log", func() {
		pod := w.serve("", "")
		unavailable := func(cause string) {
			GinkgoHelper()
			Eventually(w.status).Should(haveCondition(v1.ConditionReady, "Unknown", v1.ReasonReportUnavailable, cause))
		}
		answerProbes(pod, http.StatusForbidden, marker)
		unavailable("HTTP status 403")
		answerProbes(pod, http.StatusOK, marker)
		unavailable("is not a report")
		answerProbes(pod, http.StatusOK, `{"revision": 9}`)
		unavailable("another revision")
		answerProbes(pod, http.StatusOK, strings.Repeat(" ", 256<<10)+`{"revision": 1}`)
		unavailable("256 KiB")
		routeProbes(pod, "")
		unavailable("the connection failed")
		Expect(string(logs.Contents())).To(And(ContainSubstring("listens on port 8081"), Not(ContainSubstring(marker))))
	})

	It("makes the Harness Degraded for as long as it has warnings", func() {
		pod := w.serve("", "")
		warn := func(warnings string) {
			answerProbes(pod, http.StatusOK, fmt.Sprintf(`{"revision": 1, "warnings": [%s]}`, warnings))
		}
		warn(`{"reason": "` + marker + `"}, {"reason": "StorageDamaged", "name": "` + marker + `"},
			{"reason": "RuleMatchesNoTool", "name": "file_write"}`)
		Eventually(w.status).Should(And(
			haveCondition(v1.ConditionDegraded, "True", v1.ReasonStorageDamaged, "is damaged", `"file_write"`),
			beReady(),
			HaveField("Warnings", HaveExactElements(
				HaveField("Reason", v1.ReasonStorageDamaged), HaveField("Message", ContainSubstring(`"file_write"`)))),
		))
		Eventually(w.events).Should(ContainElement(HavePrefix("Warning StorageDamaged")))

		warn("")
		Eventually(w.status).Should(haveCondition(v1.ConditionDegraded, "False", v1.ReasonAsExpected))
		Expect(w.status().Warnings).To(BeEmpty())
	})
})
