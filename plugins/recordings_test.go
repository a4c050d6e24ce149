package plugins_test

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// recordings holds real replies of providers, which belong to other projects and are not kept in this one.
const recordings = "../../shared/streams"

func decode[T any](text string) (value T) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(text), &value)).To(Succeed())
	return value
}

var _ = Describe("Recorded replies", func() {
	index, err := os.ReadFile(filepath.Join(recordings, "index.tsv"))
	if err != nil {
		It("are replayed", func() { Skip("there is no " + recordings) })
		return
	}
	rows := strings.Split(strings.TrimSpace(string(index)), "\n")
	for _, line := range rows[1:] {
		row, cells := map[string]string{}, strings.Split(line, "\t")
		for i, column := range strings.Split(rows[0], "\t") {
			row[column] = cells[i]
		}
		It(row["file"], func(ctx context.Context) {
			format := chat
			if strings.HasSuffix(row["provider_api"], "Messages") {
				format = messages
			} else if strings.HasSuffix(row["provider_api"], "Responses") {
				format = responses
			}
			p := replaying(format, canned{status: must(strconv.Atoi(row["http_status"])), body: read(recordings, row["file"])})
			reply, err := p.call(ctx, hello)
			Expect(p.streamed.Reasoning).To(Equal(decode[string](row["reasoning_json"])))
			if fault := decode[*struct{ Message string }](row["error_json"]); fault != nil {
				kinds := map[string]plugin.ModelErrorKind{"200": plugin.ModelRejected, "400": plugin.ModelContextOverflow, "429": plugin.ModelRateLimited}
				Expect(err).To(And(HaveField("Kind", kinds[row["http_status"]]), HaveField("Message", ContainSubstring(fault.Message))))
				return
			}
			Expect(err).NotTo(HaveOccurred())
			Expect([]string{reply.Text, p.streamed.Text}).To(HaveEach(decode[string](row["text_json"])))
			Expect(reply.Stop).To(Equal(plugin.StopFinished))

			calls := decode[[]struct {
				ID, Name  string
				Arguments json.RawMessage
			}](row["tool_calls_json"])
			Expect(reply.Calls).To(HaveLen(len(calls)))
			for i, call := range calls {
				Expect(reply.Calls[i]).To(And(HaveField("ID", call.ID), HaveField("Name", call.Name)))
				Expect(cmp.Or(string(reply.Calls[i].Input), "{}")).To(MatchJSON(call.Arguments))
			}

			tokens := decode[map[string]int64](row["tokens_json"])
			Expect(reply.Usage).To(Equal(plugin.Usage{
				InputTokens: tokens["input"], CacheReadTokens: tokens["cache_read"], CacheWriteTokens: tokens["cache_write"],
				// Reasoning that a server counts in its total alone is output too.
				OutputTokens: max(tokens["output"], tokens["total"]-tokens["input"]), ReasoningTokens: tokens["reasoning"],
			}))

			must(p.call(ctx, after(hello, reply)))
			var sentBack []string
			for _, text := range regexp.MustCompile(`[\w+/=-]{300,}`).FindAllString(p.sent, -1) {
				sum := sha256.Sum256([]byte(text))
				sentBack = append(sentBack, hex.EncodeToString(sum[:]))
			}
			for _, opaque := range decode[[]struct{ SHA256 string }](row["replay_json"]) {
				Expect(sentBack).To(ContainElement(opaque.SHA256))
			}
		})
	}
})
