package modelanthropic

import (
	"net/url"

	"github.com/oharness/oharness-operator/plugins/internal/platform"
)

// Bedrock and Vertex take the model in the path and the version in the body. Azure takes what Anthropic does.

func pathOf(cloud platform.Config, model string) string {
	switch cloud.Platform {
	case platform.Bedrock:
		return "model/" + url.PathEscape(model) + "/invoke-with-response-stream"
	case platform.Vertex:
		return cloud.VertexPath() + "publishers/anthropic/models/" + url.PathEscape(model) + ":streamRawPredict"
	default:
		return "v1/messages"
	}
}

func versionInBody(cloud platform.Config) string {
	switch cloud.Platform {
	case platform.Bedrock:
		return "bedrock-2023-05-31"
	case platform.Vertex:
		return "vertex-2023-10-16"
	default:
		return ""
	}
}

func newRequest(cloud platform.Config, model string) request {
	head := request{Version: versionInBody(cloud), Stream: cloud.Platform != platform.Bedrock}
	if head.Version == "" {
		head.Model = model
	}
	return head
}
