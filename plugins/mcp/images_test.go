package mcp_test

import (
	"context"
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = DescribeTable("The images of a prompt and of a server's result reach the model",
	func(ctx context.Context, provider, settings string) {
		server := serverWith()
		addTool(server, "shoot", fixedResult(&sdk.CallToolResult{Content: []sdk.Content{
			&sdk.ImageContent{MIMEType: "image/png", Data: PNG(5, 4)},
			&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "a:b", MIMEType: "image/png", Blob: PNG(7, 6)}},
		}}))
		model := &fakemodel.Server{}
		options := OptionsWith(
			PluginEntry("mcp", oneServerAt(Serve(streamable(server, nil)))),
			PluginEntry("model-"+provider, fmt.Sprintf(`{"baseURL": %q, "apiKey": "key"%s}`, Serve(model), settings)))
		options.Settings.Model = provider + "/any"
		a := StartAgent(ctx, options)

		request := api.TurnRequest{Text: "Look", Attachments: &api.Attachments{{Name: "a", Data: PNG(3, 2)}}}
		Expect(a.Run(ctx, a.SessionID, request)).To(HaveField("Text", HaveSuffix("[3x2]")))
		Expect(a.Say(ctx, "/call s__shoot {}")).To(MatchRegexp(`(?s)\[5x4\].*\[7x6\]`))
		Expect(a.Say(ctx, "Thanks")).To(Equal("You said: Thanks"))
		Expect(model.Refusals()).To(BeEmpty())
	},
	Entry("by Chat Completions", "openai", `, "api": "chat"`),
	Entry("by Responses", "openai", `, "api": "responses"`),
	Entry("by Messages", "anthropic", ""),
)
