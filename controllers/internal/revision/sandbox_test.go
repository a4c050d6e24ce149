package revision_test

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/harness/config"
)

var _ = Describe("A sandbox's revision", func() {
	renderWith := func(entries ...v1.RuntimePlugin) revision.Rendered {
		harness := &v1.Harness{Spec: v1.HarnessSpec{
			Sandbox: &v1.Sandbox{Image: "python"}, PluginSetRefs: []v1.LocalReference{{Name: "base"}},
		}}
		set := &v1.RuntimePluginSet{Spec: v1.RuntimePluginSetSpec{Plugins: entries}}
		return revision.Render(revision.Inputs{
			Harness: harness, Sets: map[string]*v1.RuntimePluginSet{"base": set},
			Secrets: map[string]*corev1.Secret{"": {}},
		})
	}
	entriesOf := func(rendered revision.Rendered) []config.PluginEntry {
		var file config.Plugins
		Expect(json.Unmarshal(rendered.Content.Secret(&v1.Harness{}, 1).Data[config.PluginsFile], &file)).To(Succeed())
		return file.RuntimePlugins
	}

	It("lets a set turn shell and files off", func() {
		off := new(false)
		rendered := renderWith(v1.RuntimePlugin{ID: "files", Enabled: off}, v1.RuntimePlugin{ID: "shell", Enabled: off})
		Expect(entriesOf(rendered)).
			To(Equal([]config.PluginEntry{{ID: "files", Enabled: off}, {ID: "shell", Enabled: off}}))
		Expect(rendered.Content.Sandbox).To(BeFalse())
	})

	It("configures the entry that a set has for shell, unless the set does", func() {
		Expect(entriesOf(renderWith(v1.RuntimePlugin{ID: "shell", Required: new(false)}))).To(HaveExactElements(
			And(HaveField("Required", HaveValue(BeFalse())), HaveField("Config", ContainSubstring("tokenFile"))),
			HaveField("ID", "files")))
		configured := v1.RuntimePlugin{ID: "shell"}
		Expect(json.Unmarshal([]byte(`{"configSecretRef": {}}`), &configured)).To(Succeed())
		Expect(renderWith(configured).Problem).To(HaveField("Reason", v1.ReasonDuplicatePlugin))
	})
})
