package controllers_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"path"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	apitypes "k8s.io/apimachinery/pkg/types"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/fakemodel"
)

const (
	// posting is a prompt whose call needs approval. Its result counts the calls that the pod has carried out.
	posting = `/call demo_connector_post {"channel": "ops", "text": "hi"}`
	// endless is a prompt whose turn does not end by itself.
	endless = "/sleep 1h"
)

// serveRuns starts an operator, and an agent with the scripted model of package fakemodel.
func (w *world) serveRuns(spec string) *fakemodel.Server {
	GinkgoHelper()
	model := &fakemodel.Server{}
	server := httptest.NewServer(model)
	DeferCleanup(func() {
		server.CloseClientConnections()
		_ = server.Config.Close()
	})
	w.putSecret("openai", "apiKey", "key", "baseURL", server.URL)
	w.serve("{id: demo-connector}, {id: model-openai, configSecretRef: {name: openai}}", "model: openai/fake, "+spec)
	return model
}

// newRun takes the fields of its spec beside the prompt, in YAML's flow style. It is for "agent", unless they say else.
func newRun(name, prompt, more string) *v1.HarnessRun {
	run := &v1.HarnessRun{ObjectMeta: named(name)}
	run.Spec.HarnessRef.Name = "agent"
	run.Spec.Prompt = prompt
	Expect(yaml.UnmarshalStrict([]byte("{"+more+"}"), &run.Spec)).To(Succeed())
	return run
}

func (w *world) startRun(name, prompt, more string) *v1.HarnessRun {
	GinkgoHelper()
	run := newRun(name, prompt, more)
	w.create(run)
	return run
}

// removeRuns does without the operator, which a spec may stop before it has released a run. A finalizer that stayed
// would block a later spec that deletes the CRD.
func (w *world) removeRuns() {
	GinkgoHelper()
	Expect(w.DeleteAllOf(bg, &v1.HarnessRun{})).To(Succeed())
	var held v1.HarnessRunList
	Expect(w.List(bg, &held)).To(Succeed())
	release := client.RawPatch(apitypes.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))
	for _, run := range held.Items {
		Expect(client.IgnoreNotFound(w.Patch(bg, &run, release))).To(Succeed())
	}
}

func (w *world) patchRun(name, fields string) error {
	patch := client.RawPatch(apitypes.MergePatchType, must(yaml.YAMLToJSON([]byte("spec: {"+fields+"}"))))
	return w.Patch(bg, &v1.HarnessRun{ObjectMeta: named(name)}, patch)
}

// awaitRun waits for a status of the present spec, and holds it to the rules that tools rely on.
func (w *world) awaitRun(name string, wanted types.GomegaMatcher) v1.HarnessRunStatus {
	GinkgoHelper()
	var run *v1.HarnessRun
	Eventually(func(g Gomega) {
		run = get[v1.HarnessRun](name)
		g.Expect(run).To(HaveField("Status", wanted))
		g.Expect(run.Status.ObservedGeneration).To(Equal(run.Generation))
	}).Should(Succeed(), name)
	verdict, holds := kstatus.InProgressStatus, v1.ConditionReconciling
	switch {
	case run.Status.Phase == v1.RunSucceeded:
		verdict, holds = kstatus.CurrentStatus, v1.ConditionComplete
	case run.Status.Phase.Finished():
		verdict, holds = kstatus.FailedStatus, v1.ConditionFailed
	}
	object := &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(run))}
	Expect(kstatus.Compute(object)).To(HaveField("Status", verdict))
	Expect(run.Status).To(haveCondition(holds, "True", run.Status.Reason))
	return run.Status
}

func (w *world) awaitReleased(name string) {
	GinkgoHelper()
	Eventually(get[v1.HarnessRun]).WithArguments(name).Should(HaveField("Finalizers", BeEmpty()))
}

func (w *world) awaitRunGone(name string) {
	GinkgoHelper()
	Eventually(get[v1.HarnessRun]).WithArguments(name).Should(BeNil())
}

// awaitTurn waits for a state of the turn of a run that has a session of its own.
func (w *world) awaitTurn(run *v1.HarnessRun, state api.TurnState) {
	GinkgoHelper()
	agent := w.agent()
	Eventually(func() (api.Turn, error) { return agent.Turn(bg, "hrun-"+string(run.UID), string(run.UID)) }).
		Should(HaveField("State", state), run.Name)
}

// approve allows the call that the status of a waiting run names.
func (w *world) approve(name string) {
	GinkgoHelper()
	_, command, _ := strings.Cut(w.awaitRun(name, beAsking()).Message, "kubectl harness approve agent ")
	must(w.agent().Answer(bg, strings.Fields(command)[0], api.ActionAllow))
}

// bePhase matches a run's status whose message contains all of the words.
func bePhase(phase v1.RunPhase, reason string, words ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{HaveField("Phase", phase), HaveField("Reason", reason)}
	for _, word := range words {
		matchers = append(matchers, HaveField("Message", ContainSubstring(word)))
	}
	return And(matchers...)
}

func beCompleted() types.GomegaMatcher { return bePhase(v1.RunSucceeded, v1.ReasonCompleted) }

func beRunning() types.GomegaMatcher { return bePhase(v1.RunRunning, v1.ReasonAccepted) }

func beAsking() types.GomegaMatcher { return bePhase(v1.RunWaiting, v1.ReasonAnswerNeeded) }

// relay stands between the operator and the API of the agents. It counts their requests among the operator's writes,
// so that a dying operator dies after these too.
type relay struct {
	server *httptest.Server
	proxy  *httputil.ReverseProxy

	mu       sync.Mutex
	operator *operator
	// intercept reports whether it has dealt with a request in place of the agent.
	intercept func(http.ResponseWriter, *http.Request) bool
	// accepted counts how often each turn was taken as a new one.
	accepted map[string]int
	// sending counts the requests under way, but for those that wait.
	sending int
}

func newRelay() *relay {
	r := &relay{accepted: map[string]int{}}
	r.proxy = &httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL.Scheme = "http"
			request.Out.URL.Host = request.In.Host
		},
		Transport: &http.Transport{DialContext: lab.Node.Dial, DisableKeepAlives: true},
		ModifyResponse: func(response *http.Response) error {
			r.mu.Lock()
			defer r.mu.Unlock()
			if response.StatusCode == http.StatusAccepted {
				r.accepted[path.Base(response.Request.URL.Path)]++
			}
			return nil
		},
		ErrorLog: log.New(io.Discard, "", 0),
	}
	r.server = httptest.NewServer(r)
	DeferCleanup(r.server.Config.Close)
	return r
}

// stopOperator also waits for what the operator has sent to be carried out.
func (r *relay) stopOperator() {
	GinkgoHelper()
	w.operator.stop()
	Eventually(func() int {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.sending
	}).Should(BeZero())
}

// startOperator replaces the operator with one behind the relay.
func (r *relay) startOperator(dieAfter int) {
	GinkgoHelper()
	r.stopOperator()
	r.mu.Lock()
	defer r.mu.Unlock()
	w.startDyingOperator(dieAfter, func(options *controllers.Options) { options.DialPod = r.dial })
	r.operator = w.operator
}

func (r *relay) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if !strings.HasSuffix(address, fmt.Sprint(":", v1.APIPort)) {
		return lab.Node.Dial(ctx, network, address)
	}
	return new(net.Dialer).DialContext(ctx, network, r.server.Listener.Addr().String())
}

func (r *relay) setIntercept(intercept func(http.ResponseWriter, *http.Request) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intercept = intercept
}

func (r *relay) timesAccepted(run *v1.HarnessRun) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.accepted[string(run.UID)]
}

func (r *relay) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	o, intercept := r.operator, r.intercept
	r.mu.Unlock()
	if intercept != nil && intercept(reply, request) {
		return
	}
	if !request.URL.Query().Has("wait") { // It is carried out also if the operator stops.
		r.countSending(1)
		defer r.countSending(-1)
		ctx, cancel := context.WithCancel(context.WithoutCancel(request.Context()))
		defer cancel()
		request = request.WithContext(ctx)
	}
	o.mu.Lock()
	dead := o.dead()
	if !dead {
		o.writes = append(o.writes, "agent "+request.Method+" "+request.URL.Path)
	}
	o.mu.Unlock()
	if dead {
		panic(http.ErrAbortHandler)
	}
	r.proxy.ServeHTTP(reply, request)
}

func (r *relay) countSending(change int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sending += change
}
