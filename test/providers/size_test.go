package providers_test

import (
	"context"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/internal/limit"
	. "github.com/oharness/oharness-operator/test/testbed"
)

// toolUse opens the block to which deltas of the Messages API belong. The other formats pass it over.
const toolUse = `{"type": "content_block_start", "content_block": {"type": "tool_use", "name": "a"}}`

// endless repeats an event until the client hangs up.
func endless(event string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, err := io.WriteString(w, "data: "+toolUse+"\n\n")
		for err == nil {
			_, err = io.WriteString(w, "data: "+event+"\n\n")
		}
	}
}

func filled(event, piece string, count int) string {
	return strings.Replace(event, "*", strings.Repeat(piece, count), 1)
}

var _ = DescribeTable("A provider drops a reply as soon as it has kept too much of it",
	func(ctx context.Context, format wireFormat, event string) {
		for _, size := range []int{100_000, limit.ReplyBytes * 3 / 2} {
			Expect(format.start(endless(filled(event, "a", size))).Call(ctx, FullRequest())).Error().
				To(MatchError(limit.ErrReplyTooLarge))
		}
	},
	Entry("chat's text", chat, `{"choices": [{"delta": {"content": "*"}}]}`),
	Entry("chat's input", chat, `{"choices": [{"delta": {"tool_calls": [{"function": {"arguments": "*"}}]}}]}`),
	Entry("chat's reasoning details", chat,
		`{"choices": [{"delta": {"reasoning_details": [{"type": "reasoning.encrypted", "data": "*"}]}}]}`),
	Entry("a response's input", responses,
		`{"type": "response.output_item.done", "item": {"type": "function_call", "arguments": "*"}}`),
	Entry("a response's reasoning", responses,
		`{"type": "response.output_item.done", "item": {"type": "reasoning", "encrypted_content": "*"}}`),
	Entry("a message's input", messages, `{"type": "content_block_delta", "delta": {"partial_json": "*"}}`),
	Entry("a message's signature", messages, `{"type": "content_block_delta", "delta": {"signature": "*"}}`),
)

var _ = Describe("A provider", func() {
	It("decodes no list of countless parts", func(ctx context.Context) {
		event := filled(`{"choices": [{"delta": {"content": [*{}]}}]}`, "{},", 200_000)
		Expect(chat.start(EventStream(event)).Call(ctx, FullRequest())).Error().To(MatchError(limit.ErrReplyTooLarge))
	})

	It("takes a reply within the limit, however large its escapes and unread fields are", func(ctx context.Context) {
		const characters = 1_000_000
		text := filled(`{"choices": [{"delta": {"content": "*"}}]}`, `\u003c`, characters)
		echo := filled(`{"echo": "*"}`, "a", 2*limit.ReplyBytes)
		Expect(chat.start(EventStream(text, echo, chatFinish("stop"))).Call(ctx, FullRequest())).
			To(HaveField("Text", HaveLen(characters)))
	})

	DescribeTable("reads events as servers frame them", func(ctx context.Context, stream string) {
		body := stream + "data: " + chatFinish("stop") + "\n\n"
		Expect(chat.start(response{body: body}).Call(ctx, FullRequest())).To(HaveField("Text", "Hi"))
	},
		Entry("with CRLF", "data: {\"choices\": [{\"delta\": {\"content\": \"Hi\"}}]}\r\n\r\n"),
		Entry("without a space", "data:{\"choices\": [{\"delta\": {\"content\": \"Hi\"}}]}\n\n"),
		Entry("on several lines", "data: {\"choices\":\ndata: [{\"delta\": {\"content\": \"Hi\"}}]}\n\n"),
		Entry("among comments, other fields and blank lines",
			"\n\n: ping\n\nid: 1\nevent: chunk\ndata: {\"choices\": [{\"delta\": {\"content\": \"Hi\"}}]}\n\n\n"),
	)
})
