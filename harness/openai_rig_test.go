package harness_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const (
	completions       = "/openai/v1/chat/completions"
	chatSessionHeader = "Oharness-Session"
	chatRetryHeader   = "X-Stainless-Retry-Count"
	chatStreamed      = `"stream": true`
)

// chatReply is a completion, a chunk of one or an error.
type chatReply struct {
	Object  string `json:"object"`
	Model   string `json:"model"`
	Choices []struct {
		Message      chatMessage `json:"message"`
		Delta        chatMessage `json:"delta"`
		FinishReason string      `json:"finish_reason"`
	} `json:"choices"`
	Usage json.RawMessage `json:"usage"`
	Error *chatError      `json:"error"`
}

type chatMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type chatError struct {
	Message string `json:"message"`
	Type    string `json:"type"`
	Param   string `json:"param"`
	Code    string `json:"code"`
}

// chatBody returns a request with one prompt, and those further fields.
func chatBody(prompt string, fields ...string) string {
	messages := fmt.Sprintf(`"messages": [{"role": "user", "content": %q}]`, prompt)
	return "{" + strings.Join(append(fields, messages), ", ") + "}"
}

func (s apiServer) chat(ctx context.Context, prompt string, fields ...string) response {
	GinkgoHelper()
	return s.post(ctx, completions, chatBody(prompt, fields...))
}

func chatContent(r response) string {
	GinkgoHelper()
	return decode[chatReply](r, http.StatusOK).Choices[0].Message.Content
}

func chatChunks(r response) (chunks []chatReply) {
	GinkgoHelper()
	Expect(r.header.Get("Content-Type")).To(Equal("text/event-stream"), r.body)
	for event := range strings.SplitSeq(r.body, "\n\n") {
		if data, isJSON := strings.CutPrefix(event, "data: {"); isJSON {
			var chunk chatReply
			Expect(json.Unmarshal([]byte("{"+data), &chunk)).To(Succeed())
			chunks = append(chunks, chunk)
		}
	}
	return chunks
}

func streamedContent(r response) string {
	GinkgoHelper()
	var text strings.Builder
	for _, chunk := range chatChunks(r) {
		for _, choice := range chunk.Choices {
			text.WriteString(choice.Delta.Content)
		}
	}
	return text.String()
}

func beChatError(status int, field string, wanted any) OmegaMatcher {
	errorOf := func(r response) *chatError { return decode[chatReply](r, status).Error }
	return WithTransform(errorOf, And(HaveField("Type", HaveSuffix("_error")), HaveField(field, wanted)))
}
