package controllers_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ = Describe("Admission", func() {
	apply := func(kind, name, spec string) error {
		const format = "apiVersion: oharness.dev/v1\nkind: %s\nmetadata: {name: %q}\nspec: {%s}"
		_, err := lab.Kubectl(bg, fmt.Sprintf(format, kind, name, spec), "apply", "-n", w.namespace, "-f", "-")
		return err
	}

	It("refuses what cannot work, and says why", func() {
		for _, name := range []string{strings.Repeat("a", 49), "1st", "a.b"} {
			Expect(apply("Harness", name, "model: a/b")).To(MatchError(ContainSubstring("at most 48 characters")))
		}
		for spec, words := range map[string]string{
			"permissions: {deny: ['a(']}":              "permissions.deny[0]",
			"limits: {turnTimeout: 1d}":                "turnTimeout",
			"limits: {approvalTimeout: 1d}":            "approvalTimeout",
			"limits: {approvalTimeout: 0s}":            "above zero",
			"limits: {sessionTTL: 30d}":                "sessionTTL",
			"limits: {sessionTTL: 0h}":                 "above zero",
			"drainTimeout: 2h":                         "at most 1h",
			"ephemeral: true, storage: {size: 1Gi}":    "no storage",
			"storage: {size: '0'}":                     "above zero",
			"cloud: {siteURL: 'http://user:pw@cloud'}": "siteURL",
			"project: {configMapRef: {name: a}, items: [{key: a, path: x/../../a}]}": "relative path",
			"project: {configMapRef: {name: a}, items: [{key: a, path: /a}]}":        "relative path",
			"pod: {env: [{name: OHARNESS_HOME, value: /tmp}]}":                       "the operator's",
			"pod: {labels: {oharness.dev/harness: other}}":                           "the operator's",
			"pod: {annotations: {oharness.dev/attempt: '1'}}":                        "the operator's",
			"pod: {securityContext: {runAsUser: 0}}":                                 "as root",
			"pod: {volumes: []}":                                                     "unknown field",
		} {
			Expect(apply("Harness", "agent", "model: a/b, "+spec)).To(MatchError(ContainSubstring(words)), spec)
		}
		Expect(apply("Harness", "agent", "model: gpt-5")).To(MatchError(ContainSubstring("spec.model")))
		for plugins, words := range map[string]string{
			"{id: a}, {id: a}": "Duplicate value", "{id: Upper}": "plugins[0].id", "{id: a.}": "plugins[0].id",
			"{id: a, config: {key: b}}": "unknown field",
		} {
			Expect(apply("RuntimePluginSet", "base", "plugins: ["+plugins+"]")).
				To(MatchError(ContainSubstring(words)), plugins)
		}
		w.create(newHarness("agent", ""))
		patch := client.RawPatch("application/merge-patch+json", []byte(`{"spec": {"ephemeral": true}}`))
		Expect(w.Patch(bg, w.harness(), patch)).To(MatchError(ContainSubstring("cannot be changed")))
	})
})
