package limit_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/internal/limit"
)

func TestLimit(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Input within a bound")
}

const mebibyte = 1 << 20

var _ = Describe("A buffer", func() {
	var buffer *limit.Buffer
	BeforeEach(func() {
		buffer = &limit.Buffer{Limit: mebibyte}
		DeferCleanup(buffer.Reset)
	})

	It("holds exactly its limit, loses nothing to a write past it, and can be used again", func() {
		piece := []byte("0123456789abcdef")
		for range 2 {
			for range mebibyte / len(piece) {
				_, _ = buffer.Write(piece)
			}
			Expect(buffer.Write([]byte("x"))).Error().To(And(
				MatchError(limit.ErrTooLarge), MatchError(ContainSubstring("1 MiB"))))
			Expect(bytes.Count(buffer.Bytes(), piece)).To(Equal(mebibyte / len(piece)))
			buffer.Reset()
			Expect(buffer.Len()).To(BeZero())
		}
	})

	DescribeTable("reads lines of any length and with any end", func(length int, end string) {
		line := strings.Repeat("a", length)
		from := bufio.NewReader(strings.NewReader("first\r\n" + line + end))
		Expect(buffer.AddLine(from)).To(Succeed())
		Expect(buffer.AddLine(from)).To(Succeed())
		Expect(string(buffer.Bytes())).To(Equal("first" + line))
		Expect(buffer.AddLine(from)).To(MatchError(io.EOF))
	},
		Entry("short, without one", 5, ""),
		Entry("as long as the reader's buffer, without one", 4096, ""),
		Entry("with a CRLF across two reads", 4095, "\r\n"),
		Entry("too long for the heap", 500_000, "\n"),
	)

	It("stops reading a line at the limit", func() {
		endless := strings.NewReader(strings.Repeat("a", 3*mebibyte))
		Expect(buffer.AddLine(bufio.NewReader(endless))).To(MatchError(limit.ErrTooLarge))
		Expect(endless.Len()).To(BeNumerically(">", mebibyte))
	})
})

type embedded struct {
	Inner string `json:"inner"`
}

type decoded struct {
	embedded
	Text   string            `json:"text,omitempty"`
	Items  []*decoded        `json:"items"`
	Values []decoded         `json:"values"`
	Named  map[string]string `json:"named"`
	Raw    json.RawMessage   `json:"raw"`
}

var _ = DescribeTable("JSON is weighed by what it would take as a value",
	func(frame, piece string, count int, past bool) {
		data := strings.Replace(frame, "*", strings.Repeat(piece, count), 1)
		Expect(limit.DecodesPast[decoded]([]byte(data), mebibyte)).To(Equal(past))
	},
	Entry("a text within the limit", `{"text": "*"}`, "a", 1_000_000, false),
	Entry("a text past it", `{"text": "*"}`, "a", 1_100_000, true),
	Entry("a name in other capitals", `{"TEXT": "*"}`, "a", 1_100_000, true),
	Entry("a name with an escape", `{"\u0074ext": "*"}`, "a", 1_100_000, true),
	Entry("an embedded field", `{"inner": "*"}`, "a", 1_100_000, true),
	Entry("a nested text", `{"items": [{"text": "*"}]}`, "a", 1_100_000, true),
	Entry("raw JSON", `{"raw": [*0]}`, "0,", 600_000, true),
	Entry("escapes, as their characters", `{"text": "*"}`, `\u00e9\n\ud83d\ude00`, 140_000, false),
	Entry("a field that the type lacks", `{"other": "*"}`, "a", 2_000_000, false),
	Entry("empty objects, as their structs", `{"values": [*{}]}`, "{},", 30_000, true),
	Entry("empty objects behind pointers", `{"items": [*{}]}`, "{},", 30_000, true),
	Entry("the entries of a map", `{"named": {*"a": ""}}`, `"a": "",`, 10_000, true),
	Entry("invalid JSON, which is for the decoder to refuse", `{"text": "*`, "a", 2_000_000, false),
)
