package controllers_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	apitypes "k8s.io/apimachinery/pkg/types"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers"
)

// newTrigger makes runs for a Harness that does not exist, so they stay active until a test finishes them.
func newTrigger(name, spec string) *v1.HarnessTrigger {
	GinkgoHelper()
	t := &v1.HarnessTrigger{ObjectMeta: named(name)}
	t.Spec.Run = v1.RunTemplate{HarnessRef: v1.LocalReference{Name: "absent"}, Prompt: "Triage."}
	Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &t.Spec)).To(Succeed())
	return t
}

// createOverdue creates a yearly schedule whose time was yesterday, and which has last fired before that.
func createOverdue(name, schedule, spec string) *v1.HarnessTrigger {
	GinkgoHelper()
	day := time.Now().UTC().AddDate(0, 0, -1)
	t := newTrigger(
		name,
		fmt.Sprintf("schedule: {cron: '0 0 %d %d *', %s}, %s", day.Day(), day.Month(), schedule, spec),
	)
	w.create(t)
	patch := fmt.Appendf(nil, `{"status": {"lastScheduleTime": %q}}`, day.AddDate(-3, 0, 0).Format(time.RFC3339))
	Expect(w.Status().Patch(bg, t, client.RawPatch(apitypes.MergePatchType, patch))).To(Succeed())
	return t
}

// triggerStatus is empty while it describes an older spec.
func triggerStatus(name string) v1.HarnessTriggerStatus {
	if t := get[v1.HarnessTrigger](name); t.Status.ObservedGeneration == t.Generation {
		return t.Status
	}
	return v1.HarnessTriggerStatus{}
}

func awaitTrigger(name string, wanted types.GomegaMatcher) {
	GinkgoHelper()
	Eventually(triggerStatus).WithArguments(name).Should(wanted)
}

func triggerVerdict(name string) kstatus.Status {
	object := must(runtime.DefaultUnstructuredConverter.ToUnstructured(get[v1.HarnessTrigger](name)))
	return must(kstatus.Compute(&unstructured.Unstructured{Object: object})).Status
}

func runsOfTrigger(name string) []v1.HarnessRun {
	var runs v1.HarnessRunList
	Expect(w.List(bg, &runs, client.MatchingLabels{v1.TriggerLabel: name})).To(Succeed())
	return runs.Items
}

func finishRunsOf(trigger string) {
	GinkgoHelper()
	patch := fmt.Appendf(nil, `{"status": {"phase": "Succeeded", "completionTime": %s}}`, asJSON(metav1.Now()))
	for _, run := range runsOfTrigger(trigger) {
		err := w.Status().Patch(bg, &run, client.RawPatch(apitypes.MergePatchType, patch))
		Expect(client.IgnoreNotFound(err)).To(Succeed())
	}
}

// receiver is the address of an operator's webhooks.
type receiver string

func newReceiver() receiver {
	free := must(new(net.ListenConfig).Listen(bg, "tcp", "127.0.0.1:0"))
	defer free.Close()
	return receiver(free.Addr().String())
}

func (r receiver) option(options *controllers.Options) { options.HooksAddress = string(r) }

func (r receiver) awaitListening() {
	GinkgoHelper()
	Eventually(func() error {
		conn, err := new(net.Dialer).DialContext(bg, "tcp", string(r))
		if err != nil {
			return err
		}
		return conn.Close()
	}).Should(Succeed())
}

type hookReply struct {
	Status                int
	Outcome, Run, Message string
}

func beAnswered(status int, outcome string) types.GomegaMatcher {
	return And(HaveField("Status", status), HaveField("Outcome", outcome))
}

// post delivers to a trigger of the test's namespace, or to NAMESPACE/NAME.
func (r receiver) post(trigger, body string, headers ...string) hookReply {
	GinkgoHelper()
	if !strings.Contains(trigger, "/") {
		trigger = w.namespace + "/" + trigger
	}
	url := "http://" + string(r) + "/hooks/" + trigger
	request := must(http.NewRequestWithContext(bg, http.MethodPost, url, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if request.Header.Get("Transfer-Encoding") != "" {
		request.ContentLength = -1
	}
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	reply := hookReply{Status: response.StatusCode}
	Expect(json.NewDecoder(response.Body).Decode(&reply)).To(Succeed())
	return reply
}

// hookToken is base64, so that every type can use it.
const hookToken = "czNjcjN0LWgwMGs="

// proof returns the headers with which a sender of this type proves that it has a token.
func proof(kind v1.WebhookType, token, id, body string, at time.Time) []string {
	sign := func(key []byte, text string) []byte {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	switch kind {
	case v1.WebhookGitHub:
		return []string{
			"X-GitHub-Delivery",
			id,
			"X-Hub-Signature-256",
			fmt.Sprintf("sha256=%x", sign([]byte(token), body)),
		}
	case v1.WebhookGitLab:
		return []string{"Idempotency-Key", id, "X-Gitlab-Token", token}
	case v1.WebhookStandard:
		signature := sign(must(base64.StdEncoding.DecodeString(token)), fmt.Sprintf("%s.%d.%s", id, at.Unix(), body))
		return []string{
			"Webhook-Id", id, "Webhook-Timestamp", fmt.Sprint(at.Unix()),
			"Webhook-Signature", "v1," + base64.StdEncoding.EncodeToString(signature),
		}
	default:
		return []string{"Authorization", "Bearer " + token}
	}
}

// alert delivers as Alertmanager does.
func (r receiver) alert(trigger, body string) hookReply {
	GinkgoHelper()
	return r.post(trigger, body, "Authorization", "Bearer "+hookToken)
}

// atOnce sends so many requests together, and counts their outcomes.
func atOnce(count int, send func(i int) hookReply) map[string]int {
	var mu sync.Mutex
	var senders sync.WaitGroup
	outcomes := map[string]int{}
	for i := range count {
		senders.Go(func() {
			defer GinkgoRecover()
			reply := send(i)
			mu.Lock()
			defer mu.Unlock()
			outcomes[fmt.Sprint(reply.Status, " ", reply.Outcome)]++
		})
	}
	senders.Wait()
	return outcomes
}

// fuse lets so many writes of triggers through, and then nothing. Events and the run controller's writes do not count.
type fuse struct {
	mu      sync.Mutex
	left    int
	created int
}

func (f *fuse) blown() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.left == 0
}

// made returns how many runs were created through it.
func (f *fuse) made() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.created
}

func (f *fuse) mend() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.left = -1
}

type fusedTransport struct {
	*fuse
	next http.RoundTripper
}

func (t fusedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if t.blown() {
		return nil, http.ErrServerClosed
	}
	ofRunController := strings.Contains(r.URL.Path, "/harnessruns/") && strings.HasSuffix(r.URL.Path, "/status")
	if r.Method == http.MethodGet || !strings.Contains(r.URL.Path, "oharness.dev") || ofRunController {
		return t.next.RoundTrip(r)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.left == 0 {
		return nil, http.ErrServerClosed
	}
	response, err := t.next.RoundTrip(r.WithContext(context.WithoutCancel(r.Context())))
	if err != nil || response.StatusCode >= http.StatusBadRequest {
		return response, err
	}
	if response.StatusCode == http.StatusCreated {
		t.created++
	}
	t.left--
	if t.left == 0 { // The write is stored, and the operator never learns of it.
		return nil, errors.Join(http.ErrServerClosed, response.Body.Close())
	}
	return response, nil
}

// run runs an operator behind the fuse, and returns what stops it.
func (f *fuse) run(hooks receiver) (stop func()) {
	ctx, cancel := context.WithCancel(bg)
	config := must(lab.As(ctx, shippedAccount.Namespace, shippedAccount.Name))
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return fusedTransport{f, next} })
	options := lab.OperatorOptions()
	options.Namespaces = []string{w.namespace}
	hooks.option(&options)
	done := make(chan error)
	go func() { done <- controllers.Run(ctx, config, options) }()
	stop = sync.OnceFunc(func() {
		cancel()
		<-done
	})
	DeferCleanup(stop)
	hooks.awaitListening()
	return stop
}
