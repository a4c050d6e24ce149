//go:build compat

package compat_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/test/cluster"
	"github.com/oharness/oharness-operator/test/compat/release"
)

const (
	manifestsFile = "manifests.yaml"
	revisionsFile = "revisions.yaml"
)

// rendering is what an operator made of a Harness.
type rendering struct {
	// Revision has its contents as StringData, for readable fixtures and failures.
	Revision corev1.Secret `json:"revision"`
	Args     []string      `json:"args"`
}

func describeRevisions(r release.Release) {
	Describe("the operator", Label("revisions"), Ordered, ContinueOnFailure, func() {
		var c operated
		var manifests string
		var released map[string]rendering
		BeforeAll(func(ctx context.Context) {
			manifests = string(must(os.ReadFile(filepath.Join(r.Fixtures(), manifestsFile))))
			released = load[map[string]rendering](r.Fixtures(), revisionsFile)
			Expect(released).NotTo(BeEmpty())
			c = startCluster(ctx, root)
			c.apply(ctx, "fresh", manifests)
			c.apply(ctx, "upgraded", manifests)
			for _, old := range released {
				revision := old.Revision.DeepCopy()
				revision.Namespace = "upgraded"
				Expect(c.Client.Create(ctx, revision)).To(Succeed())
			}
			c.startOperator(ctx, today)
		})

		It("renders its samples to the same revision bytes and pod arguments", func(ctx context.Context) {
			now := c.renderings(ctx, "fresh")
			for name, old := range released {
				Expect(now[name].Revision.StringData).To(BeComparableTo(old.Revision.StringData), name)
				Expect(now[name].Args).To(Equal(old.Args), name)
			}
		})

		It("runs its revisions, and makes no new one", func(ctx context.Context) {
			now := c.renderings(ctx, "upgraded")
			for name, old := range released {
				Expect(now[name].Revision.Name).To(Equal(old.Revision.Name))
				Expect(now[name].Args).To(Equal(old.Args), name)
			}
		})
	})
}

// samplesOf returns a release's samples as one file, with all that they need.
func samplesOf(source string) string {
	documents := []string{string(must(os.ReadFile("testdata/beside-samples.yaml")))}
	for _, file := range must(filepath.Glob(filepath.Join(source, "config", "samples", "*.yaml"))) {
		if filepath.Base(file) != "kustomization.yaml" {
			documents = append(documents, string(must(os.ReadFile(file))))
		}
	}
	return strings.Join(documents, "---\n")
}

// operated is an API server with the CRDs of one version. Its pods do not run.
type operated struct{ *cluster.Cluster }

func startCluster(ctx context.Context, source string) operated {
	c := must(cluster.Start(ctx, source, GinkgoT().TempDir(), ""))
	DeferCleanup(c.Stop)
	return operated{c}
}

func (c operated) apply(ctx context.Context, namespace, manifests string) {
	Expect(c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})).To(Succeed())
	must(c.Kubectl(ctx, manifests, "apply", "--namespace", namespace, "-f", "-"))
}

func (c operated) startOperator(ctx context.Context, version programs) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	operator := exec.CommandContext(ctx, version("oharness-operator"), "--harness-image="+cluster.Image)
	operator.Env = []string{"KUBECONFIG=" + c.Kubeconfig}
	operator.Stderr = GinkgoWriter
	DeferCleanup(func() {
		cancel()
		_ = operator.Wait() // It was killed.
	})
	Expect(operator.Start()).To(Succeed())
}

// renderings waits for the pod of each Harness, which must have one revision.
func (c operated) renderings(ctx context.Context, namespace string) map[string]rendering {
	var harnesses v1.HarnessList
	Expect(c.Client.List(ctx, &harnesses, client.InNamespace(namespace))).To(Succeed())
	all := map[string]rendering{}
	for _, harness := range harnesses.Items {
		var pod corev1.Pod
		Eventually(ctx, func() error {
			return c.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: harness.ObjectName()}, &pod)
		}).Should(Succeed())
		var revisions corev1.SecretList
		Expect(c.Client.List(ctx, &revisions, client.InNamespace(namespace),
			client.MatchingLabels{v1.HarnessLabel: harness.Name}, client.HasLabels{v1.RevisionLabel})).To(Succeed())
		Expect(revisions.Items).To(HaveLen(1), harness.Name)
		revision := revisions.Items[0]
		mountsRevision := HaveField("Secret", HaveValue(HaveField("SecretName", revision.Name)))
		Expect(pod.Spec.Volumes).To(ContainElement(mountsRevision))
		all[harness.Name] = rendering{Revision: portable(revision), Args: pod.Spec.Containers[0].Args}
	}
	return all
}

// portable returns a Secret as a backup holds it, without what the API server has added.
func portable(secret corev1.Secret) corev1.Secret {
	texts := map[string]string{}
	for key, data := range secret.Data {
		texts[key] = string(data)
	}
	return corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name: secret.Name, Labels: secret.Labels, Annotations: secret.Annotations,
			OwnerReferences: secret.OwnerReferences,
		},
		Type: secret.Type, Immutable: secret.Immutable, StringData: texts,
	}
}
