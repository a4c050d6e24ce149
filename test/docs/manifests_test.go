package docs_test

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// complete adds to a fragment what an object of its kind must have.
func complete(kind string, fragment map[string]any) (map[string]any, error) {
	const run = "{harnessRef: {name: agent}, prompt: Hello}"
	_, isWebhook, _ := unstructured.NestedFieldNoCopy(fragment, "spec", "webhook")
	var spec string
	switch {
	case kind == "Harness":
		spec = "{model: demo/scripted}"
	case kind == "RuntimePluginSet":
		spec = "{}"
	case kind == "HarnessRun":
		spec = run
	case kind == "HarnessTrigger" && isWebhook:
		spec = "{webhook: {type: bearer, secretRef: {name: hook}}, run: " + run + "}"
	case kind == "HarnessTrigger":
		spec = "{schedule: {cron: '@daily'}, run: " + run + "}"
	default:
		return nil, errUnlabelled
	}
	manifest := map[string]any{"apiVersion": v1.GroupVersion.String(), "kind": kind}
	err := yaml.Unmarshal([]byte("{metadata: {name: example}, spec: "+spec+"}"), &manifest)
	overlay(manifest, fragment)
	return manifest, err
}

func overlay(base, top map[string]any) {
	for name, value := range top {
		baseFields, baseIsMap := base[name].(map[string]any)
		topFields, topIsMap := value.(map[string]any)
		if baseIsMap && topIsMap {
			overlay(baseFields, topFields)
		} else {
			base[name] = value
		}
	}
}

// apply sends a manifest through admission as a dry run, so that examples which share a name do not meet.
func (c checker) apply(ctx context.Context, manifest map[string]any) error {
	object := &unstructured.Unstructured{Object: manifest}
	if object.GetNamespace() == "" {
		object.SetNamespace(metav1.NamespaceDefault)
	}
	if err := c.ensureNamespace(ctx, object.GetNamespace()); err != nil {
		return err
	}
	err := c.lab.Client.Create(ctx, object, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
	return client.IgnoreAlreadyExists(err) // The server finds that out only after it has validated the object.
}

// ensureNamespace also creates the ServiceAccount that a pod needs, which is a controller's job in a real cluster.
func (c checker) ensureNamespace(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := c.lab.Client.Create(ctx, namespace); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"}}
	return client.IgnoreAlreadyExists(c.lab.Client.Create(ctx, account))
}
