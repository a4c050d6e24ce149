package controllers_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
	harnessclient "github.com/oharness/oharness-operator/harness/client"
)

const (
	keyedAccess = `access: {keysSecretRef: {name: keys}, users: ["key:*"]}`
	annsKey     = marker + "-ann"
	bobsKey     = marker + "-bob"
	unknownKey  = `"unauthorized"`
)

func (w *world) agentFor(key string) *harnessclient.Client {
	agent := w.agent()
	agent.Token = key
	return agent
}

// fetch returns the body of the agent's reply. An empty host is the pod's address.
func fetch(agent *harnessclient.Client, host, path string) string {
	GinkgoHelper()
	request := must(http.NewRequestWithContext(bg, http.MethodGet, agent.URL+path, nil))
	request.Host = host
	request.Header.Set("Authorization", "Bearer "+agent.Token)
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}

func (w *world) whoHas(key string) string { return fetch(w.agentFor(key), "", "/v1/me") }

// startDownIssuer returns the address of an issuer that fails every request.
func startDownIssuer() string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	DeferCleanup(server.Close)
	return server.URL
}

var _ = Describe("The named keys of access", func() {
	BeforeEach(func() { w.putSecret("keys", "ann", annsKey, "bob", bobsKey) })

	It("have the roles that the spec lists, and sessions of their own", func() {
		w.putSecret("keys", "ann", annsKey, "bob", bobsKey+"\n", "root", "key-3", "guest", "key-4")
		w.serve("", `access: {keysSecretRef: {name: keys},
			users: ["key:ann"], approvers: ["key:b*"], admins: ["key:root"]}`)
		Expect(w.whoHas(annsKey)).To(MatchJSON(`{"name": "key:ann", "role": "user"}`))
		Expect(w.whoHas(bobsKey)).To(MatchJSON(`{"name": "key:bob", "role": "approver"}`))
		Expect(w.whoHas("key-3")).To(MatchJSON(`{"name": "key:root", "role": "admin"}`))
		Expect(w.whoHas("key-4")).To(ContainSubstring(`"forbidden"`))

		must(w.agentFor(annsKey).CreateSession(bg, api.SessionSettings{}))
		Expect(w.agentFor(bobsKey).Sessions(bg, "")).To(HaveField("Items", BeEmpty()))
		Expect(w.agent().Sessions(bg, "")).To(HaveField("Items", ConsistOf(HaveField("Owner", "key:ann"))))
	})

	It("come and go with their Secret, with no rollout", func() {
		pod := w.serve("", keyedAccess)
		w.putSecret("keys", "ann", annsKey, "cat", "key-3")
		Eventually(w.whoHas).WithArguments(bobsKey).Should(ContainSubstring(unknownKey))
		Eventually(w.whoHas).WithArguments("key-3").Should(ContainSubstring("key:cat"))

		w.remove(&corev1.Secret{}, "keys")
		Eventually(w.whoHas).WithArguments(annsKey).Should(ContainSubstring(unknownKey))
		Eventually(w.status).
			Should(And(beReady(), haveCondition(v1.ConditionDegraded, "True", v1.ReasonKeysSecretNotFound, `"keys"`)))

		w.putSecret("keys", "ann", annsKey)
		Eventually(w.whoHas).WithArguments(annsKey).Should(ContainSubstring("key:ann"))
		Eventually(w.status).Should(haveCondition(v1.ConditionDegraded, "False", v1.ReasonAsExpected))
		w.expectPodKept(pod)
		Expect(w.revisions()).To(ConsistOf("1"))
	})

	It("cause no write once settled", func() {
		w.serve("", keyedAccess)
		Eventually(w.setStatus).Should(HaveField("ReadyHarnesses", int32(1)))
		w.startOperator()
		Consistently(w.operator.written, "3s").Should(BeEmpty())
	})

	It("are revoked while a change is held, and stay so in the next pod of the older revision", func() {
		pod := w.serve("", keyedAccess)
		w.patch("image: absent:1")
		Eventually(w.status).Should(beStalled(v1.ReasonImagePullFailed, olderServes))
		Expect(asJSON(w.status())).NotTo(ContainSubstring("still takes the keys"))
		w.putSecret("keys", "ann", annsKey)
		Eventually(w.whoHas).WithArguments(bobsKey).Should(ContainSubstring(unknownKey))
		Expect(w.whoHas(annsKey)).To(ContainSubstring("key:ann"))

		w.remove(&corev1.Secret{}, "keys")
		w.remove(&corev1.Pod{}, podName)
		w.awaitReplacement(pod)
		Expect(w.whoHas(annsKey)).To(ContainSubstring(unknownKey))
	})

	DescribeTable("of a Secret that a held change gives up work until it is deleted, and status says so", func(
		access, verdictOnNewKey string,
	) {
		const note = `It still takes the keys in Secret "keys"`
		w.putSecret("other", "cat", "key-3")
		w.serve("", keyedAccess)
		w.patch("image: absent:1, access: " + access)
		Eventually(w.status).Should(beStalled(v1.ReasonImagePullFailed, olderServes, note))
		Expect(w.whoHas(annsKey)).To(ContainSubstring("key:ann"))

		w.remove(&corev1.Secret{}, "keys")
		Eventually(w.whoHas).WithArguments(annsKey).Should(ContainSubstring(unknownKey))
		Eventually(func() string { return asJSON(w.status()) }).ShouldNot(ContainSubstring("still takes the keys"))
		Expect(w.status().Warnings).To(BeEmpty())

		w.patch("image: null")
		w.awaitReady()
		Expect(w.whoHas("key-3")).To(ContainSubstring(verdictOnNewKey))
	},
		Entry("for another", "{keysSecretRef: {name: other}}", "key:cat"),
		Entry("for none", "{keysSecretRef: null}", unknownKey),
		Entry("with all of access", "null", unknownKey),
	)

	It("are not taken from an immutable Secret", func() {
		edit("keys", func(s *corev1.Secret) { s.Immutable = new(true) })
		w.startOperator()
		w.putPlugins("")
		w.create(newHarness("agent", keyedAccess))
		Eventually(w.status).Should(beStalled(v1.ReasonKeysSecretImmutable, `"keys"`))
		Expect(get[corev1.Pod](podName)).To(BeNil())
		w.remove(&corev1.Secret{}, "keys")
		w.putSecret("keys", "ann", annsKey)
		w.awaitReady()
	})

	It("that open nothing are named in status", func() {
		w.putSecret("keys", "ann", annsKey, "twin", annsKey, "blank", "\n")
		w.serve("", keyedAccess)
		Expect(w.status()).To(And(
			haveCondition(v1.ConditionDegraded, "True", v1.ReasonKeyUnusable, `"ann"`, `"blank"`, `"twin"`),
			HaveField("Warnings", HaveLen(3)),
		))
		Eventually(w.events).Should(ContainElement(HavePrefix("Warning KeyUnusable")))
	})
})

var _ = Describe("The sign-on of access", func() {
	var access string

	BeforeEach(func() {
		w.putSecret("keys", "ann", annsKey)
		w.putSecret("sso", "secret", marker+"-1")
		access = `access: {keysSecretRef: {name: keys}, users: ["key:*"], url: "https://agent.example.com",
			oidc: {issuer: "` + startDownIssuer() + `", clientID: agent, clientSecretRef: {name: sso, key: secret}}}`
	})

	It("leaves the agent ready and keys working when the issuer is down, and shows no secret", func() {
		pod := w.serve("", access)
		Eventually(w.status).
			Should(And(beReady(), haveCondition(v1.ConditionDegraded, "True", v1.ReasonIssuerUnavailable)))
		Expect(w.whoHas(annsKey)).To(ContainSubstring("key:ann"))
		Eventually(w.events).Should(ContainElement(HavePrefix("Warning IssuerUnavailable")))
		var configMaps corev1.ConfigMapList
		Expect(w.List(bg, &configMaps)).To(Succeed())
		Expect([]string{
			asJSON(pod), asJSON(w.harness()), asJSON(w.events()), asJSON(configMaps),
			lab.Node.Logs(w.key(podName)), string(logs.Contents()),
		}).To(HaveEach(Not(ContainSubstring(marker))))
	})

	It("outlives the Secret of its client, also in the next pod, and rolls for a new value", func() {
		pod := w.serve("", access)
		w.putSecret("sso", "other", "x")
		Eventually(w.status).Should(beWaiting(v1.ReasonKeyNotFound, `key "secret"`, olderServes))
		w.remove(&corev1.Secret{}, "sso")
		Eventually(w.status).Should(beWaiting(v1.ReasonSecretNotFound, `"sso"`, olderServes))
		w.expectPodKept(pod)
		w.remove(&corev1.Pod{}, podName)
		pod = w.awaitReplacement(pod)

		w.putSecret("sso", "secret", marker+"-1\r\n")
		Expect(w.awaitRevision(1).UID).To(Equal(pod.UID))
		w.putSecret("sso", "secret", marker+"-2")
		w.awaitRevision(2)
	})

	It("keeps its secret and the keys from the files tools", func() {
		w.serve("{id: files}", access)
		workspace := filepath.Join(lab.Node.VolumeDir(get[corev1.PersistentVolumeClaim](podName)), "workspace")
		for volume, file := range map[string]string{"keys": "ann", "home": "oidc-client-secret"} {
			dir := lab.Node.MountDir(get[corev1.Pod](podName), volume)
			Expect(os.ReadFile(filepath.Join(dir, file))).To(ContainSubstring(marker))
			Expect(os.Symlink(dir, filepath.Join(workspace, volume))).To(Succeed())
			for _, path := range []string{dir, must(filepath.Rel(workspace, dir)), volume} {
				Expect(w.turn(`/call files_read {"path": "`+path+"/"+file+`"}`).Text).
					To(MatchRegexp("escapes|must stay within"), path)
			}
		}
		Expect(w.turn(`/call files_grep {"pattern": "m4rk3r"}`).Text).To(ContainSubstring("Nothing matches"))
	})
})
