package providers_test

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
	. "github.com/oharness/oharness-operator/test/testbed"
)

// recordings holds real replies of providers, which belong to other projects and are not kept in this one.
const recordings = "../../../shared/streams"

// recording is a row of the recordings' index, by column.
type recording map[string]string

var (
	errorKinds = map[string]plugin.ModelErrorKind{
		"200": plugin.ModelRejected, "400": plugin.ModelContextOverflow, "429": plugin.ModelRateLimited,
	}
	// opaqueValue matches a signature or encrypted reasoning.
	opaqueValue = regexp.MustCompile(`[\w+/=-]{300,}`)
)

var _ = Describe("Recorded replies", func() {
	index, err := os.ReadFile(filepath.Join(recordings, "index.tsv"))
	rows := parseIndex(string(index))
	if err != nil || len(rows) == 0 {
		It("are replayed", func() { SkipForLackOf("the recordings in ../shared/streams, beside the checkout") })
		return
	}
	for _, row := range rows {
		It(row["file"], func(ctx context.Context) {
			recorded := response{
				status: Must(strconv.Atoi(row["http_status"])),
				body:   ReadFile(recordings, row["file"]),
			}
			sent := &RequestRecorder{Handler: recorded}
			m := row.format().start(sent)
			reply, err := m.Call(ctx, FullRequest())
			Expect(m.Streamed.Reasoning).To(Equal(decode[string](row["reasoning_json"])))
			if fault := decode[*struct{ Message string }](row["error_json"]); fault != nil {
				Expect(err).To(HaveField("Kind", errorKinds[row["http_status"]]))
				Expect(err).To(HaveField("Message", ContainSubstring(fault.Message)))
				return
			}
			Expect(err).NotTo(HaveOccurred())
			Expect([]string{reply.Text, m.Streamed.Text}).To(HaveEach(decode[string](row["text_json"])))
			Expect(reply.Stop).To(Equal(plugin.StopFinished))
			Expect(reply.Usage).To(Equal(row.usage()))
			row.expectCalls(reply.Calls)

			Must(m.Call(ctx, NextRequest(FullRequest(), reply)))
			row.expectOpaqueValuesIn(sent.Body)
		})
	}
})

func parseIndex(index string) []recording {
	lines := strings.Split(strings.TrimSpace(index), "\n")
	columns := strings.Split(lines[0], "\t")
	var rows []recording
	for _, line := range lines[1:] {
		row := recording{}
		for i, cell := range strings.Split(line, "\t") {
			row[columns[i]] = cell
		}
		rows = append(rows, row)
	}
	return rows
}

func (r recording) format() wireFormat {
	switch {
	case strings.HasSuffix(r["provider_api"], "Messages"):
		return messages
	case strings.HasSuffix(r["provider_api"], "Responses"):
		return responses
	default:
		return chat
	}
}

func (r recording) usage() plugin.Usage {
	tokens := decode[map[string]int64](r["tokens_json"])
	return plugin.Usage{
		InputTokens:      tokens["input"],
		CacheReadTokens:  tokens["cache_read"],
		CacheWriteTokens: tokens["cache_write"],
		// Reasoning that a server counts in its total alone is output too.
		OutputTokens:    max(tokens["output"], tokens["total"]-tokens["input"]),
		ReasoningTokens: tokens["reasoning"],
	}
}

func (r recording) expectCalls(got []plugin.ToolCall) {
	GinkgoHelper()
	wanted := decode[[]struct {
		ID, Name  string
		Arguments json.RawMessage
	}](r["tool_calls_json"])
	Expect(got).To(HaveLen(len(wanted)))
	for i, call := range wanted {
		Expect(got[i]).To(And(HaveField("ID", call.ID), HaveField("Name", call.Name)))
		Expect(cmp.Or(string(got[i].Input), "{}")).To(MatchJSON(call.Arguments))
	}
}

func (r recording) expectOpaqueValuesIn(request string) {
	GinkgoHelper()
	var digests []string
	for _, value := range opaqueValue.FindAllString(request, -1) {
		sum := sha256.Sum256([]byte(value))
		digests = append(digests, hex.EncodeToString(sum[:]))
	}
	for _, wanted := range decode[[]struct{ SHA256 string }](r["replay_json"]) {
		Expect(digests).To(ContainElement(wanted.SHA256))
	}
}

func decode[T any](text string) (value T) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(text), &value)).To(Succeed())
	return value
}
