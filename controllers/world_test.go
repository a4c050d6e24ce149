package controllers_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apitypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers"
	"github.com/oharness/oharness-operator/harness/api"
	harnessclient "github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/test/cluster"
)

const (
	podName   = "agent-harness"
	checkName = "agent-harness-check"

	requeuePeriod = 200 * time.Millisecond
)

// bg is the context of what a test does to the cluster.
var bg = context.Background()

// world is a namespace that enforces Pod Security "restricted", in which the Harness "agent" uses the set "base".
type world struct {
	client.Client
	namespace string
	operator  *operator
}

var w *world

var _ = BeforeEach(func() {
	restricted := map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-", Labels: restricted}}
	Expect(lab.Client.Create(bg, namespace)).To(Succeed())
	w = &world{Client: client.NewNamespacedClient(lab.Client, namespace.Name), namespace: namespace.Name}
	DeferCleanup(func() {
		Expect(w.DeleteAllOf(bg, &v1.Harness{})).To(Succeed())
		Expect(w.DeleteAllOf(bg, &corev1.Pod{})).To(Succeed())
		w.removeRuns()
	})
})

// startOperator runs an operator that has rights in this namespace alone.
func (w *world) startOperator(adjust ...func(*controllers.Options)) {
	w.startDyingOperator(0, adjust...)
}

func (w *world) startDyingOperator(afterWrites int, adjust ...func(*controllers.Options)) {
	GinkgoHelper()
	if w.operator != nil {
		w.operator.stop()
	} else {
		w.create(&corev1.ServiceAccount{ObjectMeta: named("operator")}, &rbacv1.RoleBinding{
			ObjectMeta: named("operator"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "oharness-operator"},
			Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: "operator", Namespace: w.namespace}},
		})
		review := authorizationv1.SubjectAccessReviewSpec{
			User: "system:serviceaccount:" + w.namespace + ":operator",
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: w.namespace, Verb: "list", Resource: "pods",
			},
		}
		Eventually(func() (bool, error) {
			answer := &authorizationv1.SubjectAccessReview{Spec: review}
			err := lab.Client.Create(bg, answer)
			return answer.Status.Allowed, err
		}).Should(BeTrue())
	}
	options := lab.OperatorOptions()
	options.Namespaces = []string{w.namespace}
	for _, change := range adjust {
		change(&options)
	}
	w.operator = runOperator(w.key("operator"), options, afterWrites)
}

var shippedAccount = client.ObjectKey{Namespace: cluster.SystemNamespace, Name: "oharness-operator"}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func (w *world) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: w.namespace, Name: name}
}

func (w *world) create(objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Expect(w.Create(bg, object)).To(Succeed())
	}
}

func (w *world) remove(object client.Object, name string) {
	GinkgoHelper()
	object.SetName(name)
	Expect(w.Delete(bg, object)).To(Succeed())
}

type object[T any] interface {
	*T
	client.Object
}

// get returns nil for an object that does not exist.
func get[T any, P object[T]](name string) P {
	GinkgoHelper()
	found := P(new(T))
	if err := w.Get(bg, w.key(name), found); err != nil {
		Expect(client.IgnoreNotFound(err)).To(Succeed())
		return nil
	}
	return found
}

func edit[T any, P object[T]](name string, change func(P)) {
	GinkgoHelper()
	Expect(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		found := get[T, P](name)
		change(found)
		return w.Update(bg, found)
	})).To(Succeed())
}

func parse[T any](text string) (value T) {
	GinkgoHelper()
	Expect(yaml.UnmarshalStrict([]byte(text), &value)).To(Succeed())
	return value
}

// newHarness takes the fields of its spec beside the model and the set, in YAML's flow style.
func newHarness(name, more string) *v1.Harness {
	spec := parse[v1.HarnessSpec]("{model: demo/scripted, pluginSetRefs: [{name: base}]}")
	h := &v1.Harness{ObjectMeta: named(name), Spec: spec}
	Expect(yaml.UnmarshalStrict([]byte("{"+more+"}"), &h.Spec)).To(Succeed())
	return h
}

// patch merges fields into the agent's spec.
func (w *world) patch(fields string) {
	GinkgoHelper()
	patch := must(yaml.YAMLToJSON([]byte("spec: {" + fields + "}")))
	Expect(w.Patch(bg, &v1.Harness{ObjectMeta: named("agent")}, client.RawPatch(apitypes.MergePatchType, patch))).
		To(Succeed())
}

// put creates or replaces an object.
func (w *world) put(object client.Object) {
	GinkgoHelper()
	Expect(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		existing, _ := object.DeepCopyObject().(client.Object)
		if err := w.Get(bg, w.key(object.GetName()), existing); err != nil {
			return w.Create(bg, object)
		}
		object.SetResourceVersion(existing.GetResourceVersion())
		return w.Update(bg, object)
	})).To(Succeed())
}

// putPlugins sets the entries that follow the demo model and tool in the set "base".
func (w *world) putPlugins(more string) {
	GinkgoHelper()
	w.put(newSet("base", "{id: demo-model}, {id: demo-tool}, "+more))
}

func newSet(name, entries string) *v1.RuntimePluginSet {
	spec := parse[v1.RuntimePluginSetSpec]("plugins: [" + entries + "]")
	return &v1.RuntimePluginSet{ObjectMeta: named(name), Spec: spec}
}

func (w *world) setStatus() v1.RuntimePluginSetStatus { return get[v1.RuntimePluginSet]("base").Status }

func (w *world) putSecret(name string, keysAndValues ...string) {
	GinkgoHelper()
	secret := &corev1.Secret{ObjectMeta: named(name), Data: map[string][]byte{}}
	for i := 0; i < len(keysAndValues); i += 2 {
		secret.Data[keysAndValues[i]] = []byte(keysAndValues[i+1])
	}
	w.put(secret)
}

// serve starts an operator and an agent, and returns its pod once it is ready.
func (w *world) serve(plugins, spec string) *corev1.Pod {
	GinkgoHelper()
	w.startOperator()
	w.putPlugins(plugins)
	w.create(newHarness("agent", spec))
	return w.awaitReady()
}

func (w *world) harness() *v1.Harness { return get[v1.Harness]("agent") }

// status is empty while it describes an older spec.
func (w *world) status() v1.HarnessStatus {
	if h := w.harness(); h.Status.ObservedGeneration == h.Generation {
		return h.Status
	}
	return v1.HarnessStatus{}
}

// requeue has the operator reconcile a Harness now, which spares a test the wait for its periodic reconcile.
func (w *world) requeue(name string) {
	GinkgoHelper()
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"requeued": %q}}}`, rand.Text())
	harness := &v1.Harness{ObjectMeta: named(name)}
	Expect(w.Patch(bg, harness, client.RawPatch(apitypes.MergePatchType, patch))).To(Succeed())
}

// requeueUntil waits for a status that no event of the cluster brings.
func (w *world) requeueUntil(wanted types.GomegaMatcher) {
	GinkgoHelper()
	Eventually(func() v1.HarnessStatus {
		w.requeue("agent")
		return w.status()
	}).WithPolling(requeuePeriod).Should(wanted)
}

func (w *world) awaitReady() *corev1.Pod {
	GinkgoHelper()
	Eventually(w.status).Should(beReady())
	return get[corev1.Pod](podName)
}

// awaitRevision waits for a revision to be ready.
func (w *world) awaitRevision(revision int) *corev1.Pod {
	GinkgoHelper()
	Eventually(w.status).Should(And(HaveField("Revision", int64(revision)), beReady()))
	return get[corev1.Pod](podName)
}

// awaitReplacement waits for another pod to serve.
func (w *world) awaitReplacement(old *corev1.Pod) *corev1.Pod {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		pod := get[corev1.Pod](podName)
		g.Expect(pod).To(HaveField("Status.ContainerStatuses", ContainElement(HaveField("Ready", true))))
		g.Expect(pod.UID).NotTo(Equal(old.UID))
		g.Expect(strconv.FormatInt(w.status().Revision, 10)).To(Equal(pod.Labels[v1.RevisionLabel]))
	}).Should(Succeed())
	return get[corev1.Pod](podName)
}

func (w *world) expectPodKept(pod *corev1.Pod) {
	GinkgoHelper()
	Consistently(func() *corev1.Pod { return get[corev1.Pod](podName) }).
		Should(And(HaveField("UID", pod.UID), HaveField("DeletionTimestamp", BeNil())))
}

func (w *world) revisions() (numbers []string) {
	var secrets corev1.SecretList
	Expect(w.List(bg, &secrets, client.HasLabels{v1.RevisionLabel})).To(Succeed())
	for _, secret := range secrets.Items {
		numbers = append(numbers, secret.Labels[v1.RevisionLabel])
	}
	return numbers
}

func (w *world) events() (reasons []string) {
	var events corev1.EventList
	Expect(w.List(bg, &events)).To(Succeed())
	for _, event := range events.Items {
		reasons = append(reasons, fmt.Sprintf("%s %s: %s", event.Type, event.Reason, event.Message))
	}
	return reasons
}

func (w *world) agent() *harnessclient.Client { return must(lab.Connect(bg, w.harness())) }

func (w *world) turn(text string) api.Turn {
	GinkgoHelper()
	agent := w.agent()
	session := must(agent.CreateSession(bg, api.SessionSettings{}))
	return must(agent.Run(bg, session.ID, api.TurnRequest{Text: text}))
}

func asJSON[T any](value T) string { return string(must(json.Marshal(value))) }
