package revision_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/harness/config"
)

func TestRevision(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Revision")
}

func configOf(keysAndValues ...string) (json.RawMessage, *problem.Problem) {
	secret := &corev1.Secret{Data: map[string][]byte{}}
	for i := 0; i < len(keysAndValues); i += 2 {
		secret.Data[keysAndValues[i]] = []byte(keysAndValues[i+1])
	}
	object, _, found := revision.Config(v1.RuntimePlugin{ID: "p", ConfigSecretRef: &v1.ConfigSecretReference{}}, secret)
	return object, found
}

var _ = Describe("A Secret", func() {
	DescribeTable("gives the same config however it was saved", func(keysAndValues ...string) {
		Expect(configOf(keysAndValues...)).To(BeEquivalentTo(`{"k":"a/b"}`))
	},
		Entry(nil, "k", "a/b"), Entry(nil, "k", "a/b\n"), Entry(nil, "k", "\ufeffa/b\r\n"),
		Entry(nil, "k", "\xff\xfea\x00/\x00b\x00\r\x00\n\x00"),
		Entry(nil, "config.json", "\ufeff{\r\n\t\"k\": \"a\\/\\u0062\"\r\n}\r\n", "other", "x"),
		Entry(nil, "config.json", "{\r\n\t// \"old\": {\"command\": \"x\"},\r\n\t\"k\": \"a/b\", /* a note */\r\n}"),
		Entry(nil, "config.yaml", "\ufeff---\r\n\r\n# note\r\nk: a/b\r\n"), Entry(nil, "config.yml", "k: a/b"),
	)

	DescribeTable("is refused with the cause", func(words string, keysAndValues ...string) {
		_, found := configOf(keysAndValues...)
		Expect(found).
			To(And(HaveField("Reason", v1.ReasonConfigInvalid), HaveField("Message", ContainSubstring(words))))
	},
		Entry(nil, "ambiguous", "config.json", "{}", "config.yaml", "{}"), Entry(nil, "not text", "k", "\xc3"),
		Entry(nil, "mapping", "config.json", "[]"),
	)
})

var _ = Describe("A revision", func() {
	render := func(image string, spec v1.HarnessSpec) revision.Rendered {
		return revision.Render(revision.Inputs{
			Harness: &v1.Harness{Spec: spec}, DefaultImage: image,
			ConfigMaps: map[string]*corev1.ConfigMap{"": {Data: map[string]string{"k": "v"}}},
		})
	}

	It("is an upgrade when the default image alone differs", func() {
		old := render("a", v1.HarnessSpec{}).Content
		Expect(render("b", v1.HarnessSpec{}).Content.IsUpgradeOf(old)).To(BeTrue())
		Expect(render("b", v1.HarnessSpec{Model: "new"}).Content.IsUpgradeOf(old)).To(BeFalse())
		Expect(render("a", v1.HarnessSpec{Image: "b"}).Content.IsUpgradeOf(old)).To(BeFalse())
	})

	DescribeTable("holds only the limits that are set", func(limits v1.Limits, settings string) {
		secret := render("a", v1.HarnessSpec{Model: "a/b", Limits: limits}).Content.Secret(&v1.Harness{}, 1)
		Expect(string(secret.Data[config.SettingsFile])).To(Equal(`{"version":1,"model":"a/b"` + settings + "}"))
	},
		Entry("none", v1.Limits{}, ""),
		Entry("turnTimeout", v1.Limits{TurnTimeout: &metav1.Duration{Duration: time.Minute}},
			`,"limits":{"turnTimeout":"1m0s"}`),
		Entry("approvalTimeout", v1.Limits{ApprovalTimeout: &metav1.Duration{Duration: time.Hour}},
			`,"limits":{"approvalTimeout":"1h0m0s"}`),
		Entry("sessionTTL", v1.Limits{SessionTTL: &metav1.Duration{Duration: 720 * time.Hour}},
			`,"limits":{"sessionTTL":"720h0m0s"}`),
	)

	It("holds the description", func() {
		secret := render("a", v1.HarnessSpec{Model: "a/b", Description: "Helps."}).Content.Secret(&v1.Harness{}, 1)
		Expect(string(secret.Data[config.SettingsFile])).To(Equal(`{"version":1,"model":"a/b","description":"Helps."}`))
	})

	It("cannot have a path that is both a file and a directory", func() {
		project := &v1.Project{Items: []v1.ProjectItem{{Key: "k", Path: "a"}, {Key: "k", Path: "a/b/c"}}}
		Expect(render("a", v1.HarnessSpec{Project: project}).Problem).To(HaveField("Reason", v1.ReasonProjectInvalid))
	})
})

func FuzzConfig(f *testing.F) {
	f.Add("config.yaml", "a: &x [*x, MARK")
	f.Add("config.json", `{"a": "MARK", "a": 1}`)
	f.Add("key", "MARK\r\n")
	f.Fuzz(func(t *testing.T, key, value string) {
		object, found := configOf(key, strings.ReplaceAll(value, "MARK", "s3cr3t"))
		switch {
		case found == nil && (!json.Valid(object) || object[0] != '{'):
			t.Errorf("the config is no JSON object: %s", object)
		case found != nil && strings.Contains(found.Message, "s3cr3t") && !strings.Contains(key, "s3cr3t"):
			t.Errorf("a value is quoted: %s", found.Message)
		}
	})
}
