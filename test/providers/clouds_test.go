package providers_test

import (
	"context"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"sigs.k8s.io/yaml"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/limit"
	"github.com/oharness/oharness-operator/test/fakecloud"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func beFailure(kind plugin.ModelErrorKind, words string) types.GomegaMatcher {
	return And(HaveField("Kind", kind), MatchError(ContainSubstring(words)),
		Not(MatchError(MatchRegexp(`127\.0\.0\.1|Signature|Bearer|`+Marker+"|"+fakecloud.PodToken))))
}

var _ = Describe("A model on a cloud", func() {
	var rig *cloudRig

	BeforeEach(func() { rig = newCloudRig() })

	for _, way := range slices.Concat(withTokens, withKeys) {
		for _, f := range formats {
			if f.name == responses.name && way.platform != "azure" {
				continue
			}
			It(
				"completes turns in "+f.name+" with "+way.name+", also when tokens have expired",
				func(ctx context.Context) {
					options := OptionsWith(PluginEntry(f.plugin().ID, rig.config(f, way)), PluginEntry("demo-tool", ""))
					options.Settings.Model = "cloud/arn:aws:bedrock:north-1:1:profile/claude@1"
					agent := StartAgent(ctx, options)
					Expect(agent.Say(ctx, "/think\n"+`/call demo_echo {"text": "first"}`)).To(ContainSubstring("first"))
					rig.Expire()
					Expect(
						agent.Say(ctx, "/think\n"+`/call demo_echo {"text": "second"}`),
					).To(ContainSubstring("second"))

					Expect(rig.Models.Requests()).To(HaveLen(4))
					Expect(rig.Models.Refusals()).To(BeEmpty())
					expired := 0
					if slices.ContainsFunc(withTokens, func(other signIn) bool { return other.name == way.name }) {
						expired = 1
					}
					Expect(rig.Issued()).To(Equal(2 * expired))
					Expect(rig.Refused()).To(Equal(expired))
				},
			)
		}
	}

	for _, way := range []signIn{azureIdentity, awsRole, awsPodIdentity, googleIdentity, googleKey} {
		Context("with "+way.name, func() {
			It("renews a token by its stated end, without being refused first", func(ctx context.Context) {
				rig.Lifetime = time.Second
				model := rig.model(messages, way)
				Eventually(func() int {
					Must(model.Call(ctx, Prompt("/say streamed")))
					return rig.Issued()
				}).WithTimeout(time.Minute).WithPolling(100 * time.Millisecond).Should(BeNumerically(">", 1))
				Expect(rig.Refused()).To(BeZero())
				Expect(model.Streamed.Text).To(HavePrefix("streamed"))
			})

			DescribeTable("words a failed sign-in, and recovers from it", func(
				ctx context.Context, status int, kind plugin.ModelErrorKind, words string,
			) {
				model := rig.model(messages, way)
				rig.BreakSignIn(response{status: status, body: `{"message": "` + Marker + `"}`})
				Expect(model.Call(ctx, Prompt("Hi"))).Error().To(beFailure(kind, words))
				rig.BreakSignIn(nil)
				Must(model.Call(ctx, Prompt("Hi")))
			},
				Entry("a refusal", http.StatusForbidden, plugin.ModelUnauthorized, "token service refused (HTTP 403)"),
				Entry("an outage", http.StatusServiceUnavailable, plugin.ModelUnavailable, "gave no token (HTTP 503)"),
				Entry("an answer without a token", http.StatusOK, plugin.ModelUnavailable, "gave no token"),
			)
		})
	}

	DescribeTable("is unavailable while its token service takes no connection", func(ctx context.Context, way signIn) {
		model := rig.model(messages, way)
		rig.secure.Close()
		rig.node.Close()
		Expect(model.Call(ctx, Prompt("Hi"))).Error().To(beFailure(plugin.ModelUnavailable, "cannot be reached"))
	}, Entry("on Azure", azureIdentity), Entry("on Bedrock", awsRole), Entry("on Vertex", googleKey))

	It("is unavailable when STS cannot reach the cluster's issuer", func(ctx context.Context) {
		const body = `<ErrorResponse><Error><Code>IDPCommunicationError</Code></Error></ErrorResponse>`
		rig.BreakSignIn(response{status: http.StatusBadRequest, body: body})
		Expect(rig.model(messages, awsRole).Call(ctx, Prompt("Hi"))).Error().To(
			beFailure(plugin.ModelUnavailable, "gave no token"))
	})

	DescribeTable("is unauthorized without its token file", func(ctx context.Context, way signIn) {
		model := rig.model(messages, way)
		Expect(os.Remove(rig.tokenFile)).To(Succeed())
		Expect(model.Call(ctx, Prompt("Hi"))).Error().To(beFailure(plugin.ModelUnauthorized, "token file"))
	}, Entry("on Azure", azureIdentity), Entry("on Bedrock", awsRole), Entry("on Vertex", googleFile))

	DescribeTable("says what is wrong with its credentials", func(
		ctx context.Context, platform string, given fields, words string,
	) {
		model := rig.model(messages, signIn{platform: platform, prepare: func(*cloudRig) fields { return given }})
		Expect(model.Call(ctx, Prompt("Hi"))).Error().To(beFailure(plugin.ModelUnauthorized, words))
	},
		Entry("none for Azure", "azure", nil, "azure.workload.identity/use"),
		Entry("none for Bedrock", "bedrock", nil, "eks.amazonaws.com/role-arn"),
		Entry("a wrong secret", "bedrock", fields{"accessKeyId": fakecloud.AWSKeyID, "secretAccessKey": Marker},
			"bedrock refused the key or identity (HTTP 403)"),
	)

	It("ends a call that is cancelled while the token service hangs", func(ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		release := make(chan struct{})
		defer close(release)
		rig.BreakSignIn(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			cancel()
			<-release
		}))
		Expect(rig.model(messages, awsRole).Call(ctx, Prompt("Hi"))).Error().To(
			MatchError(Not(ContainSubstring("sign-in"))))
	})

	DescribeTable("fails by an exception in Bedrock's stream", func(
		ctx context.Context, name, message string, kind plugin.ModelErrorKind,
	) {
		rig.Exception = fakecloud.Exception{Type: name, Message: message}
		Expect(rig.model(messages, awsKeys).Call(ctx, Prompt("Hi"))).Error().To(beFailure(kind, message))
	},
		Entry(nil, "throttlingException", "Too many tokens, please wait", plugin.ModelRateLimited),
		Entry(nil, "modelStreamErrorException", "The stream broke", plugin.ModelUnavailable),
		Entry(nil, "validationException", "Bad field", plugin.ModelRejected),
		Entry(nil, "validationException", "Input is too long for requested model", plugin.ModelContextOverflow),
	)

	It("does not read a frame of Bedrock's stream that is larger than a reply", func(ctx context.Context) {
		rig.Exception = fakecloud.Exception{Type: "validationException", Message: strings.Repeat("a", 7<<20)}
		Expect(rig.model(messages, awsKeys).Call(ctx, Prompt("Hi"))).Error().To(MatchError(limit.ErrReplyTooLarge))
	})

	It("does not repeat a token that a server quotes", func(ctx context.Context) {
		model := rig.model(messages, awsRole)
		Expect(model.Call(ctx, Prompt(""))).Error().To(MatchError("the model provider rejected the request (HTTP 400)"))
	})

	It("is the only kind that uses the pod's identity", func(ctx context.Context) {
		for _, way := range withTokens {
			way.prepare(rig)
		}
		sent := &RequestRecorder{Handler: &rig.Models}
		Must(messages.start(sent).Call(ctx, Prompt("Hi")))
		Expect(sent.Header).NotTo(HaveKey("Authorization"))
		Expect(rig.Issued()).To(BeZero())
	})
})

var _ = DescribeTable(
	"A platform's config is refused",
	func(config, wanted string) {
		Expect(chat.configure(config)).To(MatchError(HavePrefix(wanted)))
	},
	EntryDescription("%s: %s"),
	Entry(nil, `{"platform": "aws"}`, "platform must be"),
	Entry(nil, `{"platform": "azure"}`, "baseURL must be the address"),
	Entry(nil, `{"platform": "bedrock"}`, "region must be"),
	Entry(nil, `{"platform": "bedrock", "region": "a/b"}`, "region must be"),
	Entry(nil, `{"platform": "bedrock", "region": "a", "accessKeyId": "k"}`, "accessKeyId and secretAccessKey"),
	Entry(nil, `{"platform": "bedrock", "region": "a", "headers": {"Authorization": "k"}}`, "headers cannot replace"),
	Entry(nil, `{"platform": "vertex", "region": "a"}`, "project must be"),
	Entry(nil, `{"platform": "vertex", "region": "a", "project": "p", "api": "responses"}`, `api must be "chat"`),
	Entry(
		nil,
		`{"platform": "vertex", "region": "a", "project": "p", "serviceAccountKey": "{}"}`,
		"serviceAccountKey must",
	),
	Entry(nil, `{"region": "a"}`, "region needs platform"),
)

var _ = DescribeTable("A cloud's sample has a config that its plugin takes", func(cloud string, f wireFormat) {
	first, rest, _ := strings.Cut(ReadFile("../../config/samples/clouds", cloud+".yaml"), "\n---\n")
	var secret struct{ StringData map[string]string }
	Expect(yaml.Unmarshal([]byte(first), &secret)).To(Succeed())
	config := Must(yaml.YAMLToJSON([]byte(secret.StringData["config.yaml"])))
	Expect(StartModel(f.plugin(), string(config)).ID).To(Equal(cloud))
	Expect(rest).To(And(ContainSubstring("id: "+f.plugin().ID), ContainSubstring("model: "+cloud+"/")))
}, Entry("Azure", "azure", responses), Entry("Bedrock", "bedrock", messages), Entry("Vertex", "vertex", messages))
