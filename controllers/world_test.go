package controllers_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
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
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}}
	Expect(lab.Client.Create(bg, namespace)).To(Succeed())
	w = &world{Client: client.NewNamespacedClient(lab.Client, namespace.Name), namespace: namespace.Name}
	DeferCleanup(func() {
		Expect(w.DeleteAllOf(bg, &v1.Harness{})).To(Succeed())
		Expect(w.DeleteAllOf(bg, &corev1.Pod{})).To(Succeed())
	})
})

// start runs an operator that has rights in this namespace alone.
func (w *world) start(adjust ...func(*controllers.Options)) { w.startDying(0, adjust...) }

func (w *world) startDying(afterWrites int, adjust ...func(*controllers.Options)) {
	GinkgoHelper()
	if w.operator != nil {
		w.operator.stop()
	} else {
		w.create(&corev1.ServiceAccount{ObjectMeta: named("operator")}, &rbacv1.RoleBinding{
			ObjectMeta: named("operator"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "oharness-operator"},
			Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: "operator", Namespace: w.namespace}},
		})
		Eventually(func() (string, error) {
			return lab.Kubectl(bg, "", "auth", "can-i", "list", "pods", "-n", w.namespace, "--as=system:serviceaccount:"+w.namespace+":operator")
		}).Should(HavePrefix("yes"))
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
	h := &v1.Harness{ObjectMeta: named(name), Spec: parse[v1.HarnessSpec]("{model: demo/scripted, pluginSetRefs: [{name: base}]}")}
	Expect(yaml.UnmarshalStrict([]byte("{"+more+"}"), &h.Spec)).To(Succeed())
	return h
}

// patch merges fields into the agent's spec.
func (w *world) patch(fields string) {
	GinkgoHelper()
	patch := must(yaml.YAMLToJSON([]byte("spec: {" + fields + "}")))
	Expect(w.Patch(bg, &v1.Harness{ObjectMeta: named("agent")}, client.RawPatch(apitypes.MergePatchType, patch))).To(Succeed())
}

// put creates or replaces an object.
func (w *world) put(object client.Object) {
	GinkgoHelper()
	Expect(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		existing, _ := object.DeepCopyObject().(client.Object)
		if w.Get(bg, w.key(object.GetName()), existing) != nil {
			return w.Create(bg, object)
		}
		object.SetResourceVersion(existing.GetResourceVersion())
		return w.Update(bg, object)
	})).To(Succeed())
}

// plugins sets the entries that follow the demo model and tool in the set "base".
func (w *world) plugins(more string) {
	GinkgoHelper()
	w.put(&v1.RuntimePluginSet{ObjectMeta: named("base"), Spec: parse[v1.RuntimePluginSetSpec]("plugins: [{id: demo-model}, {id: demo-tool}, " + more + "]")})
}

func (w *world) secret(name string, keysAndValues ...string) {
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
	w.start()
	w.plugins(plugins)
	w.create(newHarness("agent", spec))
	return w.ready()
}

func (w *world) harness() *v1.Harness { return get[v1.Harness]("agent") }

// status is empty while it describes an older spec.
func (w *world) status() v1.HarnessStatus {
	if h := w.harness(); h.Status.ObservedGeneration == h.Generation {
		return h.Status
	}
	return v1.HarnessStatus{}
}

func (w *world) ready() *corev1.Pod {
	GinkgoHelper()
	Eventually(w.status).Should(has(v1.ConditionReady, "True", v1.ReasonServing))
	return get[corev1.Pod](podName)
}

// serves waits for a revision to be ready.
func (w *world) serves(revision int) *corev1.Pod {
	GinkgoHelper()
	Eventually(w.status).Should(And(HaveField("Revision", int64(revision)), has(v1.ConditionReady, "True", v1.ReasonServing)))
	return get[corev1.Pod](podName)
}

// replaced waits for another pod to serve.
func (w *world) replaced(old *corev1.Pod) *corev1.Pod {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		pod := get[corev1.Pod](podName)
		g.Expect(pod).To(HaveField("Status.ContainerStatuses", ContainElement(HaveField("Ready", true))))
		g.Expect(pod.UID).NotTo(Equal(old.UID))
		g.Expect(strconv.FormatInt(w.status().Revision, 10)).To(Equal(pod.Labels[v1.RevisionLabel]))
	}).Should(Succeed())
	return get[corev1.Pod](podName)
}

func (w *world) untouched(pod *corev1.Pod) {
	GinkgoHelper()
	Consistently(func() *corev1.Pod { return get[corev1.Pod](podName) }).Should(And(HaveField("UID", pod.UID), HaveField("DeletionTimestamp", BeNil())))
}

func has(kind string, state metav1.ConditionStatus, reason string, words ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{Not(BeNil()), HaveField("Status", state), HaveField("Reason", reason)}
	for _, word := range words {
		matchers = append(matchers, HaveField("Message", ContainSubstring(word)))
	}
	return HaveField("Conditions", WithTransform(func(all []metav1.Condition) *metav1.Condition { return meta.FindStatusCondition(all, kind) }, And(matchers...)))
}

func stalled(reason string, words ...string) types.GomegaMatcher {
	return And(has(v1.ConditionReady, "False", reason, words...), has(v1.ConditionStalled, "True", reason))
}

func waiting(reason string, words ...string) types.GomegaMatcher {
	return And(has(v1.ConditionReady, "False", reason, words...), has(v1.ConditionReconciling, "True", reason))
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
	return must(agent.Run(bg, must(agent.CreateSession(bg, api.SessionSettings{})).ID, api.TurnRequest{Text: text}))
}

func asJSON[T any](value T) string { return string(must(json.Marshal(value))) }
