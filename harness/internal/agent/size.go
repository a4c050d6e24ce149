package agent

import (
	"fmt"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	// bytesPerToken is low for prose and about right for JSON and code, so estimates err on the side of too many.
	bytesPerToken = 3
	// framing is what a provider adds around a message, a call or a result, in bytes.
	framing = 24
)

func tokensIn(bytes int) int64 { return int64((bytes + bytesPerToken - 1) / bytesPerToken) }

func bytesIn(tokens int64) int { return int(tokens) * bytesPerToken }

func messageSize(message plugin.Message) int {
	size := framing + len(message.Text) + bytesIn(imageTokens)*len(message.Images)
	for _, call := range message.Calls {
		size += framing + len(call.ID) + len(call.Name) + len(call.Input)
	}
	for _, result := range message.Results {
		size += framing + len(result.CallID) + len(result.Text)
	}
	return size
}

func requestSize(request plugin.ModelRequest) int {
	size := len(request.System)
	for _, tool := range request.Tools {
		size += framing + len(tool.Name) + len(tool.Description) + len(tool.InputSchema)
	}
	for _, message := range request.Messages {
		size += messageSize(message)
	}
	return size
}

func (x *exchange) size() int {
	if x.results == nil {
		return messageSize(x.message) + x.imagesSize()
	}
	return messageSize(x.message) + x.resultsSize()
}

func (x *exchange) imagesSize() int { return bytesIn(imageTokens) * len(x.images) }

func (x *exchange) resultsSize() int {
	if x.results == nil {
		return 0
	}
	return messageSize(plugin.Message{Results: x.results}) + x.imagesSize()
}

// truncate returns valid UTF-8 with at most limit bytes of the text: its start and its end, and a note between them.
func truncate(text string, limit int) string {
	if len(text) <= limit {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	head, tail := text[:limit*3/4], text[len(text)-limit/4:]
	return fmt.Sprintf("%s\n[%d of %d bytes were left out here]\n%s",
		strings.ToValidUTF8(head, ""), len(text)-len(head)-len(tail), len(text), strings.ToValidUTF8(tail, ""))
}
