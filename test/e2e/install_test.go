//go:build e2e

package e2e_test

import (
	"crypto/tls"
	"net/http"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var selfSigned = &http.Client{
	Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
}

func operatorMetrics() string {
	return "https://" + forward(system, "service/oharness-operator-metrics", "8443") + "/metrics"
}

// lackPermission matches what RBAC says, and not a refusal in a namespace that is being deleted.
var lackPermission = MatchRegexp(`cannot \w+ resource|cannot set (blockOwnerDeletion|an ownerRef)`)

var _ = Describe("The installation", func() {
	It("lets admin and edit write the kinds, and view only read them", func() {
		can := func(role, verb, kind string) string {
			out, _ := execute("", "kubectl", "-n", namespace, "auth", "can-i", verb, kind+".oharness.dev", "--as="+role)
			return strings.TrimSpace(out)
		}
		for role, writes := range map[string]string{"admin": "yes", "edit": "yes", "view": "no"} {
			kubectl("create rolebinding " + role + " --clusterrole=" + role + " --user=" + role)
			for _, kind := range []string{"harnesses", "harnessruns", "harnesstriggers"} {
				Eventually(can).WithArguments(role, "list", kind).Should(Equal("yes"))
				Expect(can(role, "create", kind)).To(Equal(writes), kind)
			}
		}
	})

	It("serves metrics to those who may read them", func() {
		deploy("measured", "", "ephemeral: true")
		defer kubectl("delete ohar measured")
		kubectl("create serviceaccount scraper")
		kubectl("create clusterrolebinding oharness-e2e --clusterrole=oharness-metrics-reader " +
			"--serviceaccount=" + namespace + ":scraper")
		defer kubectl("delete clusterrolebinding oharness-e2e")
		address := operatorMetrics()
		code, _ := fetch(selfSigned, http.MethodGet, address, strings.TrimSpace(kubectl("create token default")))
		Expect(code).To(Equal(http.StatusForbidden))
		_, metrics := fetch(selfSigned, http.MethodGet, address, strings.TrimSpace(kubectl("create token scraper")))
		Expect(metrics).To(And(
			ContainSubstring(`oharness_harness_plugin{harness="measured"`),
			ContainSubstring(`oharness_rollout_steps_total{step="StartPod"}`),
		))
		Expect(kubectl("-n " + system + " logs deployment/oharness-operator")).NotTo(lackPermission)
	})

	It("works from a git URL, and with Helm in both scopes", func() {
		must(execute("", "kubectl", "delete", "-k", "config/default"))
		DeferCleanup(func() {
			kubectl("delete --ignore-not-found crd harnesses.oharness.dev runtimepluginsets.oharness.dev")
			kubectl("delete --ignore-not-found crd harnessruns.oharness.dev harnesstriggers.oharness.dev")
			must(execute("", "kubectl", "apply", "-k", "file://"+must(filepath.Abs("../.."))+"//config/default"))
			install()
		})
		helm := func(line string) { must(execute("", "helm", strings.Fields(line+" -n "+namespace+" --wait")...)) }
		secret("composio", "apiKey: "+composioKey)
		for _, scope := range []string{
			"gateway.enabled=true,gateway.memory.enabled=false,gateway.replicas=2,gateway.allowSubjects={nobody}",
			"watchNamespaces={" + namespace + "}",
		} {
			helm("install oharness config/helm --set " + scope)
			a := deploy("helmed", "", "ephemeral: true")
			logs := kubectl("logs deployment/oharness-operator")
			helm("upgrade oharness config/helm --set maxConcurrentRollouts=1," + scope)
			a.replace(func() { kubectl("annotate ohar helmed oharness.dev/restartedAt=now") })
			Expect(logs + kubectl("logs --tail=-1 -l app.kubernetes.io/name=oharness-operator")).NotTo(lackPermission)
			helm("uninstall oharness")
			Expect(a.say("Still there?")).To(ContainSubstring("Still there?"))
			kubectl("delete ohar helmed --cascade=foreground")
		}
	})
})
