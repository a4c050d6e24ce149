package controllers_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("The team sample", func() {
	sample := func(file string) string {
		return string(must(os.ReadFile(filepath.Join(root, "config", "samples", "team", file))))
	}
	// apply returns the fields of what the API server has stored.
	apply := func(manifest, jsonPath string) string {
		GinkgoHelper()
		return must(lab.Kubectl(bg, manifest, "apply", "-n", w.namespace, "-f", "-", "-o", "jsonpath="+jsonPath))
	}

	BeforeEach(func() {
		w.startOperator()
		w.putSecret("openai", "apiKey", "key", "baseURL", startProvider().url)
		w.putSecret("team-sso", "secret", "secret")
		w.putSecret("team-keys", "ci", "key-1")
		apply(strings.ReplaceAll(sample("harness.yaml"), "https://sso.example.com", startDownIssuer()), "{.kind}")
		Eventually(func() v1.HarnessStatus { return get[v1.Harness]("team").Status }).Should(beReady())
	})

	// expectPublished takes a route's host, Service and port.
	expectPublished := func(route string) {
		GinkgoHelper()
		fields := strings.Fields(route)
		Expect(fields).To(HaveExactElements(Not(BeEmpty()), Not(BeEmpty()), "8080"))
		Expect(get[corev1.Service](fields[1])).NotTo(BeNil())
		agent := must(lab.Connect(bg, get[v1.Harness]("team")))
		agent.Token = ""
		Expect(fetch(agent, fields[0], "/web/sign-in")).To(ContainSubstring("https://" + fields[0]))
		Expect(fetch(agent, "other.example.com", "/web/sign-in")).To(ContainSubstring(`"forbidden"`))
	}

	It("takes its key, and lets the proxy's namespace reach the API", func() {
		agent := must(lab.Connect(bg, get[v1.Harness]("team")))
		agent.Token = "key-1"
		Expect(fetch(agent, "", "/v1/me")).To(MatchJSON(`{"name": "key:ci", "role": "user"}`))
		proxies := HaveField("NamespaceSelector", HaveValue(HaveField("MatchLabels", ContainElement("ingress"))))
		Expect(get[networkingv1.NetworkPolicy]("team-harness").Spec.Ingress).
			To(ContainElement(HaveField("From", ContainElement(proxies))))
	})

	It("answers under the host of its Ingress", func() {
		const service = ".spec.rules[0].http.paths[0].backend.service"
		expectPublished(apply(sample("ingress.yaml"),
			"{.spec.rules[0].host} {"+service+".name} {"+service+".port.number}"))
	})

	It("answers under the host of its HTTPRoute", func() {
		crd := os.Getenv("HTTPROUTE_CRD")
		if crd == "" {
			testbed.SkipForLackOf("the Gateway API's CRD, which make test installs")
		}
		must(lab.Kubectl(bg, "", "apply", "--server-side", "-f", crd))
		must(lab.Kubectl(bg, "", "wait", "--for=condition=Established", "-f", crd))
		Eventually(lab.Kubectl).WithArguments(bg, "", "api-resources").Should(ContainSubstring("HTTPRoute"))
		const backend = ".spec.rules[0].backendRefs[0]"
		expectPublished(apply(sample("httproute.yaml"), "{.spec.hostnames[0]} {"+backend+".name} {"+backend+".port}"))
	})
})
