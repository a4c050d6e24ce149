package providers_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
	"github.com/oharness/oharness-operator/plugins/demo"
	"github.com/oharness/oharness-operator/plugins/modelanthropic"
	"github.com/oharness/oharness-operator/plugins/modelopenai"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

// modelRoutes has a server's replies to reading a model, listing them and calling one, each as "STATUS body". A route
// without a reply does not exist.
type modelRoutes struct{ read, list, call string }

func (m modelRoutes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply := m.read
	if r.Method == http.MethodPost {
		reply = m.call
	} else if strings.HasSuffix(r.URL.Path, "/models") {
		reply = m.list
	}
	status := http.StatusNotFound
	_, _ = fmt.Sscan(reply, &status)
	_, body, _ := strings.Cut(reply, " ")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

var _ = Describe("The provider check", func() {
	const (
		badKey   = `401 {"error": {"code": "invalid_api_key", "message": "Incorrect API key provided"}}`
		noScope  = `{"error": "You have insufficient permissions for this operation. Missing scopes: api.model.read"}`
		noModel  = `404 {"error": {"code": "model_not_found", "message": "The model does not exist"}}`
		noPrompt = `400 {"error": {"message": "messages is required"}}`
		gemini   = `400 [{"error": {"message": "Please pass a valid API key", "status": "INVALID_ARGUMENT"}}]`
	)
	listing := func(fields string) modelRoutes {
		return modelRoutes{read: noModel, list: `200 {"data": [{` + fields + `}]}`}
	}

	DescribeTable(
		"says no only when it is sure",
		func(ctx context.Context, model string, server modelRoutes, wanted plugin.ModelVerdict) {
			config := fmt.Sprintf(`{"baseURL": %q}`, Serve(server))
			Expect(StartModel(modelopenai.Plugin(), config).Check(ctx, model, "key")).To(Equal(wanted))
			Expect(StartModel(modelanthropic.Plugin(), config).Check(ctx, model, "key")).To(Equal(wanted))
		},
		Entry("an alias that is resolved", "big", modelRoutes{read: `200 {"id": "big-20250929"}`}, plugin.ModelFound),
		Entry("a wrong key", "big", modelRoutes{badKey, badKey, badKey}, plugin.ModelKeyRefused),
		Entry("a wrong key at Gemini", "big", modelRoutes{gemini, gemini, gemini}, plugin.ModelKeyRefused),
		Entry("a wrong key, with only a list", "big", modelRoutes{"", badKey, badKey}, plugin.ModelKeyRefused),
		Entry("a missing model", "big", listing(`"id": "big-4"`), plugin.ModelNotFound),
		Entry("a missing model at Anthropic", "big",
			modelRoutes{read: `404 {"error": {"type": "not_found_error", "message": "model: big"}}`},
			plugin.ModelNotFound),
		Entry("missing scopes as 401", "big", modelRoutes{read: "401 " + noScope}, plugin.ModelUnverified),
		Entry("missing scopes as 403", "big", modelRoutes{read: "403 " + noScope}, plugin.ModelUnverified),
		Entry("a key for calls alone", "big", modelRoutes{badKey, badKey, noPrompt}, plugin.ModelUnverified),
		Entry("no such routes", "big", modelRoutes{}, plugin.ModelUnverified),
		Entry("a list alone", "big", modelRoutes{list: `200 {"data": [{"id": "other"}]}`}, plugin.ModelUnverified),
		Entry(
			"a 404 that repeats the path",
			"big",
			modelRoutes{
				read: `404 {"error": {"message": "Invalid URL (GET /v1/models/big)"}}`,
			},
			plugin.ModelUnverified,
		),
		Entry("a web page", "big", modelRoutes{read: "200 <html>"}, plugin.ModelUnverified),
		Entry("a redirect", "big", modelRoutes{read: "302"}, plugin.ModelUnverified),
		Entry("Ollama's tag", "big", listing(`"id": "big:latest"`), plugin.ModelUnverified),
		Entry("Anthropic's alias", "big-latest", listing(`"id": "big-20250929"`), plugin.ModelUnverified),
		Entry("OpenRouter's suffix", "a/big:nitro", listing(`"id": "a/big"`), plugin.ModelUnverified),
		Entry("a gateway's wildcard", "a/big", listing(`"id": "a/*"`), plugin.ModelUnverified),
		Entry("llama.cpp", "big", listing(`"id": "x.gguf", "owned_by": "llamacpp"`), plugin.ModelUnverified),
		Entry(
			"an Azure deployment",
			"big",
			listing(`"id": "x", "lifecycle_status": "preview"`),
			plugin.ModelUnverified,
		),
		Entry("an outage", "big", modelRoutes{read: "503"}, plugin.ModelUnreachable),
		Entry("a rate limit", "big", modelRoutes{read: "429"}, plugin.ModelUnreachable),
	)

	It("asks below the base URL with its query and headers, and keeps a model's name in one segment", func(
		ctx context.Context,
	) {
		sent := &RequestRecorder{Handler: &fakemodel.Server{}}
		config := fmt.Sprintf(`{"baseURL": "%s/v1?v=2", "headers": {"X-Team": "a"}}`, Serve(sent))
		Expect(StartModel(modelopenai.Plugin(), config).Check(ctx, "../a?b", "key")).To(Equal(plugin.ModelFound))
		Expect(sent.URI).To(Equal("/v1/models/..%2Fa%3Fb?v=2"))
		Expect(sent.Header.Get("Authorization")).To(Equal("Bearer key"))
		Expect(sent.Header.Get("X-Team")).To(Equal("a"))
	})

	DescribeTable("tells a key that is missing, which another plugin may have, from one in a header",
		func(headers string, wanted report.ModelState) {
			url := Serve(modelRoutes{badKey, badKey, badKey})
			options := OptionsWith(PluginEntry("model-openai", `{"baseURL": "`+url+`", "headers": `+headers+`}`))
			options.Settings.Model = "openai/big"
			options.CheckModels = true
			options.Catalog = []plugin.Plugin{modelopenai.Plugin(), demo.Model()}
			checked, err := harness.Check(options)
			if refused, ok := errors.AsType[*harness.StartError](err); ok {
				checked = refused.Report
			}
			Expect(err != nil).To(Equal(wanted == report.ModelKeyRefused), "the check's error is %v", err)
			Expect(checked).To(HaveField("Models", ConsistOf(HaveField("State", wanted))))
		},
		Entry("no header", `{}`, report.ModelKeyMissing),
		Entry("a header for routing", `{"X-Team": "a"}`, report.ModelKeyMissing),
		Entry("a key in a header", `{"Api-Key": "wrong"}`, report.ModelKeyRefused),
	)

	It("holds up no start, and is overruled by a real call", func(ctx context.Context) {
		url := Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				<-r.Context().Done()
				return
			}
			modelRoutes{call: noModel}.ServeHTTP(w, r)
		}))
		options := OptionsWith(PluginEntry("model-openai", `{"baseURL": "`+url+`"}`))
		options.Settings.Model = "openai/big"
		options.CheckModels = true
		a := StartAgent(ctx, options)
		Expect(a.Report().Models).To(ConsistOf(HaveField("State", report.ModelChecking)))
		Expect(a.RunTurn(ctx, "Hi").Error).To(HaveOccurred())
		Expect(a.Report().Models).To(ConsistOf(HaveField("State", report.ModelNotFound)))
	})
})

var _ = DescribeTable("The provider check of a cloud", func(ctx context.Context, way signIn) {
	rig := newCloudRig()
	verdict := func() plugin.ModelVerdict { return rig.model(messages, way).Check(ctx, "m", "") }
	Expect(verdict()).To(Equal(plugin.ModelUnverified))
	rig.BreakSignIn(response{status: http.StatusServiceUnavailable})
	Expect(verdict()).To(Equal(plugin.ModelUnreachable))
	rig.BreakSignIn(response{status: http.StatusUnauthorized})
	Expect(verdict()).To(Equal(plugin.ModelKeyRefused))
}, Entry("on Azure", azureIdentity), Entry("on Bedrock", awsRole), Entry("on Vertex", googleKey))

var _ = DescribeTable("A call tells a missing model from other faults", func(
	ctx context.Context, status int, body string, missing bool,
) {
	for _, f := range formats {
		model := f.start(response{status: status, body: body})
		Expect(model.Call(ctx, Prompt("Hi"))).Error().To(HaveField("NoSuchModel", missing))
	}
},
	Entry("on Azure", 404, `{"error": {"code": "DeploymentNotFound", "message": "No such deployment"}}`, true),
	Entry("on Bedrock", 400, `{"message": "The provided model identifier is invalid."}`, true),
	Entry("on Vertex", 404,
		`{"error": {"message": "Publisher Model projects/p/locations/l/publishers/a/models/m was not found."}}`, true),
	Entry("such as a bad request", 400, `{"message": "The model takes no such field."}`, false),
	Entry("such as a missing route", 404, `{"error": {"message": "Invalid URL (POST /v1/models/m)"}}`, false),
)
