package auditjsonl_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestAuditJSONL(t *testing.T) { RunSuite(t, "audit-jsonl") }

var _ = Describe("audit-jsonl", func() {
	run := func(ctx context.Context, path string) []string {
		a := StartAgent(ctx,
			OptionsWith(PluginEntry("demo-tool", ""), PluginEntry("audit-jsonl", fmt.Sprintf(`{"path": %q}`, path))))
		a.Say(ctx, "hello")
		Expect(a.Close(ctx)).To(Succeed())
		return strings.Split(strings.TrimSuffix(ReadFile(path), "\n"), "\n")
	}

	It("creates its folders and a private file, flushes before closing, and appends", func(ctx context.Context) {
		path := filepath.Join(GinkgoT().TempDir(), "a", "b", "events.jsonl")
		Expect(run(ctx, path)).
			To(HaveExactElements(ContainSubstring(`"type":"permission"`), ContainSubstring(`"type":"tool_execution"`)))
		Expect(Must(os.Stat(path)).Mode().Perm()).To(BeEquivalentTo(0o600))
		Expect(run(ctx, path)).To(HaveLen(4))
	})

	It("keeps the mode of an existing file, and starts a new line after a torn one", func(ctx context.Context) {
		path := filepath.Join(DirWith("events.jsonl", `{"half`), "events.jsonl")
		Expect(os.Chmod(path, 0o640)).To(Succeed())
		lines := run(ctx, path)
		Expect(lines).To(HaveLen(3))
		Expect(json.Valid([]byte(lines[1]))).To(BeTrue())
		Expect(Must(os.Stat(path)).Mode().Perm()).To(BeEquivalentTo(0o640))
	})

	It("writes into the data directory by default", func(ctx context.Context) {
		options := OptionsWith(PluginEntry("demo-tool", ""), PluginEntry("audit-jsonl", ""))
		StartAgent(ctx, options).Say(ctx, "hello")
		Eventually(func() string { return ReadFile(options.DataDir, "audit", "events.jsonl") }).
			Should(ContainSubstring("tool_execution"))
	})

	It("names the caller and the owner in a team's events, and neither without access", func(ctx context.Context) {
		Expect(run(ctx, filepath.Join(GinkgoT().TempDir(), "events.jsonl"))).
			To(HaveEach(Not(MatchRegexp(`"caller"|"owner"`))))

		options := OptionsWith(PluginEntry("demo-tool", ""), PluginEntry("audit-jsonl", ""))
		team := StartTeam(ctx, options)
		ann := team.Member("ann")
		session := Must(ann.CreateSession(ctx, api.SessionSettings{})).ID
		Must(ann.Run(ctx, session, api.TurnRequest{Text: "hello"}))
		Must(team.TokenHolder().History(ctx, session, ""))
		Expect(team.TokenHolder().DeleteSession(ctx, session)).To(Succeed())
		Expect(team.Close(ctx)).To(Succeed())

		type event struct{ Type, SessionID, Caller, Owner string }
		var events []event
		for line := range strings.Lines(ReadFile(options.DataDir, "audit", "events.jsonl")) {
			var written event
			Expect(json.Unmarshal([]byte(line), &written)).To(Succeed())
			events = append(events, written)
		}
		Expect(events).To(Equal([]event{
			{"permission", session, "key:ann", "key:ann"},
			{"tool_execution", session, "key:ann", "key:ann"},
			{"session_read", session, "token", "key:ann"},
			{"session_deleted", session, "token", "key:ann"},
		}))
	})
})
