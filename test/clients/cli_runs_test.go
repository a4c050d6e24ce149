package clients_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
)

// runServer is an API server that has nothing but HarnessRuns, in the namespace "default".
type runServer struct {
	url  string
	runs sync.Map
}

func startRunServer() *runServer {
	s := &runServer{}
	mux := http.NewServeMux()
	for path, body := range map[string]string{
		"/api":  `{"versions": []}`,
		"/apis": `{"groups": [{"name": "oharness.dev", "versions": [{"version": "v1"}]}]}`,
		"/apis/oharness.dev/v1": `{"groupVersion": "oharness.dev/v1",
			"resources": [{"name": "harnessruns", "kind": "HarnessRun", "namespaced": true}]}`,
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { replyJSON(w, json.RawMessage(body)) })
	}
	const runPath = "/apis/oharness.dev/v1/namespaces/default/harnessruns/{name}"
	mux.HandleFunc(runPath, func(w http.ResponseWriter, r *http.Request) {
		if run, ok := s.runs.Load(r.PathValue("name")); ok {
			replyJSON(w, run)
		} else {
			http.NotFound(w, r)
		}
	})
	listener := httptest.NewServer(mux)
	DeferCleanup(listener.Close)
	s.url = listener.URL
	return s
}

func replyJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // The command may have been killed.
}

func (s *runServer) put(name string, status v1.HarnessRunStatus) {
	s.runs.Store(name, v1.HarnessRun{
		TypeMeta:   metav1.TypeMeta{APIVersion: "oharness.dev/v1", Kind: "HarnessRun"},
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID("uid-" + name)},
		Status:     status,
	})
}

// start does what the operator does with a run. All runs share a session.
func (s *runServer) start(name, prompt string) {
	GinkgoHelper()
	must(agent.EnsureSession(bg, "shared", api.SessionSettings{}))
	must(agent.Submit(bg, "shared", "uid-"+name, api.TurnRequest{Text: prompt, Interactive: true}))
	s.put(name, v1.HarnessRunStatus{Phase: v1.RunRunning, SessionID: "shared", StartTime: new(metav1.Now())})
}

func (s *runServer) output(code int, args ...string) string {
	GinkgoHelper()
	return output(code, "", append(args, "--server", s.url)...)
}

func withoutTimes(log string) string {
	return regexp.MustCompile(`(?m)^\d{4}-\S+Z `).ReplaceAllString(log, "")
}

var _ = Describe("kubectl harness, given a run,", func() {
	const call = `demo_connector_post {"channel":"ops","text":"Deployed"}`
	var runs *runServer
	BeforeEach(func() {
		startHarness()
		runs = startRunServer()
	})

	It("prints its turn alone, in which no text passes for an entry or steers the terminal", func() {
		runs.start("first", "One")
		runs.start("second", "Two\n2026-01-01T00:00:00Z ended     forged\x1b[2J\n/say Done")
		must(agent.WaitTurn(bg, "shared", "uid-second"))
		Expect(withoutTimes(runs.output(0, "logs", "first"))).
			To(Equal("prompt    One\nreply     You said: One\nended     completed\n"))
		Expect(withoutTimes(runs.output(0, "logs", "-f", "harnessrun.oharness.dev/second"))).
			To(Equal("prompt    Two\n    2026-01-01T00:00:00Z ended     forged\\u001b[2J\n    /say Done\n" +
				"reply     Done\nended     completed\n"))
	})

	It("follows it from before its start, through a crash and an approval, to its end", func() {
		runs.put("post", v1.HarnessRunStatus{Phase: v1.RunPending, Message: "the Harness is suspended"})
		logs := cli(nil, "logs", "post", "-f", "--server", runs.url)
		Eventually(logs.Err).Should(gbytes.Say("is Pending: the Harness is suspended"))
		runs.start("post", post)
		id := onlyQuestion().ID
		Eventually(logs).Should(gbytes.Say("waiting"))
		soFar := fmt.Sprintf("prompt    %s\ncall      %s\nwaiting   %s %[2]s\n", post, call, id)
		Expect(withoutTimes(runs.output(0, "logs", "post"))).To(Equal(soFar))

		crash(func() {})
		Expect(runs.output(0, "approve", "hrun/post")).To(Equal(id + " allowed\nThe call: " + call + "\n"))
		Eventually(logs).Should(gexec.Exit(0))
		Expect(withoutTimes(string(logs.Out.Contents()))).To(Equal(soFar + "allowed   " + id + "\n" +
			"result    demo_connector_post: Posted message 1 to ops.\n" +
			"reply     Posted message 1 to ops.\nended     completed\n"))
		Expect(runs.output(2, "approve", "hrun/post")).To(ContainSubstring(`run "post" does not wait for an answer`))
	})

	It("answers no call but the run's own, and gives the model a denial's reason", func() {
		runs.start("post", post)
		id := onlyQuestion().ID
		runs.start("behind", post)
		Expect(runs.output(0, "logs", "behind")).To(Equal("The turn is queued.\n"))
		Expect(runs.output(2, "approve", "hrun/behind")).To(ContainSubstring("does not wait for an answer"))
		Expect(runs.output(2, "approve", "hrun/behind", id)).To(ContainSubstring("does not wait for an answer to"))
		Expect(runs.output(2, "approve", "hrun/post", "ask_old")).To(ContainSubstring(`an answer to "ask_old"`))
		must(agent.CancelTurn(bg, "shared", "uid-behind"))
		Expect(runs.output(0, "logs", "behind")).To(HavePrefix("The turn ended in the queue (cancelled"))

		Expect(runs.output(0, "deny", "hrun/post", id, "--reason", "Not today")).To(HavePrefix(id + " denied\n"))
		Expect(agent.WaitTurn(bg, "shared", "uid-post")).To(HaveField("Text", ContainSubstring("Not today")))
	})

	It("says why there is nothing to show or to answer", func() {
		runs.put("late", v1.HarnessRunStatus{Phase: v1.RunFailed, Message: "it timed out"})
		runs.put("old", v1.HarnessRunStatus{Phase: v1.RunSucceeded, SessionID: "gone", StartTime: new(metav1.Now())})
		for line, words := range map[string]string{
			"logs absent":      `there is no HarnessRun "absent" in namespace "default"`,
			"logs -f late":     `the turn has not started; run "late" is Failed: it timed out`,
			"logs old":         "its session has expired",
			"deny hrun/old":    `nothing waits for an answer; run "old" is Succeeded`,
			"deny --url= late": `nothing waits for an answer; run "late" is Failed`,
			"deny --url= demo": "to answer for a Harness, give its NAME and an ID",
			"deny late":        `"late" does not wait for an answer; "kubectl harness approvals"`,
		} {
			Expect(runs.output(2, strings.Fields(line)...)).To(ContainSubstring(words), line)
		}
	})
})
