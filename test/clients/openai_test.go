package clients_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/fakemodel"
	"github.com/oharness/oharness-operator/test/testbed"
)

// openAIResult is what testdata/openai_client.py prints.
type openAIResult struct {
	Text   string `json:"text"`
	Finish string `json:"finish"`
	Tokens int    `json:"tokens"`
	Error  string `json:"error"`
	Code   string `json:"code"`
}

// troubledModel fails at a prompt with "/fail". After a post, it hangs if the prompt has "/hang", and otherwise fails.
type troubledModel struct {
	fakemodel.Server
	// failures counts the requests that it failed, and posts those that had the result of a post.
	failures, posts atomic.Int64
}

func (m *troubledModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	posted := bytes.Contains(body, []byte("Posted message"))
	if posted {
		m.posts.Add(1)
	}
	switch {
	case posted && bytes.Contains(body, []byte("/hang")):
		<-r.Context().Done()
	case posted || bytes.Contains(body, []byte("/fail")):
		m.failures.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
	default:
		r.Body = io.NopCloser(bytes.NewReader(body))
		m.Server.ServeHTTP(w, r)
	}
}

var _ = Describe("OpenAI's package for Python", func() {
	var (
		python, address, key string
		model                *troubledModel
	)

	BeforeEach(func() {
		dir := os.Getenv("OPENAI_CLIENT_DIR")
		if dir == "" {
			testbed.SkipForLackOf("the package in $OPENAI_CLIENT_DIR, which make test installs")
		}
		python = filepath.Join(dir, "bin", "python")
		model = &troubledModel{}
		provider := httptest.NewServer(fakemodel.CallsOnly(model.ServeHTTP))
		DeferCleanup(provider.Close)
		home = GinkgoT().TempDir()
		for name, content := range map[string]string{
			"token": token,
			"config.json": `{"model": "openai/fake", "instructions": "Answer briefly.",
				"permissions": {"allow": ["demo_connector_post"]}}`,
			"plugins.json": fmt.Sprintf(`{"runtimePlugins": [{"id": "demo-tool"}, {"id": "demo-connector"},
				{"id": "model-openai", "config": {"baseURL": %q}}]}`, provider.URL),
		} {
			Expect(os.WriteFile(filepath.Join(home, name), []byte(content), 0o600)).To(Succeed())
		}
		startProcess()
		address = server.API
		key = token
	})

	start := func(ctx context.Context, function, prompt string) (wait func() openAIResult) {
		GinkgoHelper()
		var output bytes.Buffer
		cmd := exec.CommandContext(ctx, python, "testdata/openai_client.py", function, prompt)
		cmd.Env = []string{"OPENAI_BASE_URL=" + address + "/openai/v1", "OPENAI_API_KEY=" + key}
		cmd.Stdout = &output
		cmd.Stderr = GinkgoWriter
		Expect(cmd.Start()).To(Succeed())
		return func() (result openAIResult) {
			GinkgoHelper()
			Expect(cmd.Wait()).To(Succeed())
			Expect(json.Unmarshal(output.Bytes(), &result)).To(Succeed())
			return result
		}
	}
	call := func(ctx context.Context, function, prompt string) openAIResult {
		GinkgoHelper()
		return start(ctx, function, prompt)()
	}
	answerWith := func(text string) OmegaMatcher {
		return And(HaveField("Text", text), HaveField("Finish", "stop"), HaveField("Tokens", BeNumerically(">", 0)))
	}
	raise := func(class, code string) OmegaMatcher { return And(HaveField("Error", class), HaveField("Code", code)) }

	It("finds the model, and gets a reply to a conversation", func(ctx context.Context) {
		Expect(call(ctx, "plain", "Who am I?")).To(answerWith("You said: Who am I?"))
		Expect(model.Requests()).To(HaveExactElements(
			MatchRegexp(`Answer briefly\..*Speak like a sailor\..*My name is Ann\..*Ahoy, Ann\..*Who am I\?`)))
	})

	It("streams a turn that calls a tool", func(ctx context.Context) {
		Expect(call(ctx, "streamed", `/call demo_echo {"text": "one two three"}`)).To(answerWith("one two three"))
	})

	It("parses an answer into a class", func(ctx context.Context) {
		Expect(call(ctx, "parsed", `/say {"healthy": false, "reasons": ["disk"]}`).Text).
			To(Equal("Verdict(healthy=False, reasons=['disk'])"))
	})

	It("keeps a session by its header", func(ctx context.Context) {
		Expect(call(ctx, "in_session", "Hello")).To(answerWith("You said: Hello"))
		Expect(agent.Session(ctx, "notes")).To(HaveField("Title", "Hello"))
	})

	It("is told of a bad key", func(ctx context.Context) {
		key = "wrong"
		Expect(call(ctx, "streamed", "Hello")).To(raise("AuthenticationError", "unauthorized"))
	})

	It("is told of a failing model, and does not retry", func(ctx context.Context) {
		Expect(call(ctx, "streamed", "/fail")).To(raise("InternalServerError", "model_unauthorized"))
		Expect(model.failures.Load()).To(BeEquivalentTo(1))
	})

	It("runs a tool once when the model fails after it", func(ctx context.Context) {
		Expect(call(ctx, "plain", post)).To(raise("BadRequestError", "model_unauthorized"))
		Expect(model.posts.Load()).To(BeEquivalentTo(1))
	})

	It("runs a tool once when the harness is killed after it", func(ctx context.Context) {
		// The proxy holds a retry back until there is a harness to take it.
		restarted, release := context.WithCancel(ctx)
		defer release()
		forward := httputil.NewSingleHostReverseProxy(must(url.Parse(server.API)))
		forward.Transport = &http.Transport{DisableKeepAlives: true}
		forward.ErrorLog = log.New(GinkgoWriter, "", 0)
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Stainless-Retry-Count") != "0" {
				<-restarted.Done()
			}
			forward.ServeHTTP(w, r)
		}))
		DeferCleanup(proxy.Close)
		address = proxy.URL
		wait := start(ctx, "plain", post+"\n/hang")
		Eventually(model.posts.Load).Should(BeEquivalentTo(1))

		crash(func() {})
		release()

		Expect(wait()).To(And(raise("ConflictError", "turn_conflict"), HaveField("Text", ContainSubstring("chat_"))))
		Expect(model.Requests()).To(HaveLen(1))
		Expect(model.posts.Load()).To(BeEquivalentTo(1))
	})
})
