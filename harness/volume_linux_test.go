package harness_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

var _ = Describe("A volume that fills", func() {
	var r *rig
	var sessions []string

	// runLargeTurn reports whether a large turn completes in a new session.
	runLargeTurn := func(ctx context.Context) bool {
		session, err := r.CreateSession(ctx, api.SessionSettings{})
		if err != nil {
			return false
		}
		sessions = append(sessions, session.ID)
		turn, _ := r.Run(ctx, session.ID, api.TurnRequest{Text: strings.Repeat("a", 60_000)})
		return turn.State == api.TurnCompleted
	}

	BeforeEach(func(ctx context.Context) {
		r = newRig()
		sessions = nil
		if err := unix.Mount("tmpfs", r.options.DataDir, "tmpfs", 0, "size=8m"); err != nil {
			Skip("mounting a small volume takes root: " + err.Error())
		}
		DeferCleanup(unix.Unmount, r.options.DataDir, unix.MNT_DETACH)
		r.start(ctx)
	})

	DescribeTable("with sessions is warned of, and freed by deleting them", func(ctx context.Context, restart bool) {
		Expect(r.Report().Warnings).To(BeEmpty())
		var lastWarnings []report.Warning
		for runLargeTurn(ctx) {
			lastWarnings = r.Report().Warnings
		}
		Expect(lastWarnings).To(containWarning(report.WarningStorageLow))
		if restart {
			Expect(r.Close(ctx)).To(Succeed())
			r.start(ctx)
		}

		for _, session := range sessions[:len(sessions)/2] {
			Expect(r.DeleteSession(ctx, session)).To(Succeed())
		}

		Expect(r.Report().Warnings).To(BeEmpty())
		Expect(os.WriteFile(filepath.Join(r.options.DataDir, "other"), make([]byte, 1<<20), 0o600)).To(Succeed())
		Expect(runLargeTurn(ctx)).To(BeTrue())
	}, Entry("at once", false), Entry("after a restart", true))

	It("holds up a durable turn, which goes on when there is space again", func(ctx context.Context) {
		hold := newHeldTool("hold", plugin.ReadOnly)
		r.withTools(hold.Tool).restart(ctx)
		r.submit(ctx, "t", "call hold")
		Eventually(hold.entered).Should(Receive())
		other := filepath.Join(r.options.DataDir, "other")
		Expect(os.WriteFile(other, make([]byte, 8<<20), 0o600)).To(MatchError(unix.ENOSPC))
		close(hold.letGo)
		Eventually(r.metrics).WithContext(ctx).Should(ContainSubstring("oharness_turns_running 0\n"))
		Expect(r.Turn(ctx, r.session, "t")).To(HaveField("State", api.TurnRunning))

		Expect(os.Remove(other)).To(Succeed())

		Expect(r.wait(ctx, "t")).To(completeWith(Equal("let go")))
	})

	It("with other files lets a session be deleted that is larger than the reserve", func(ctx context.Context) {
		for range 10 {
			Expect(r.turn(ctx, strings.Repeat("a", 100_000)).State).To(Equal(api.TurnCompleted))
		}
		Expect(r.Close(ctx)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(r.options.DataDir, "other"), make([]byte, 8<<20), 0o600)).
			To(MatchError(unix.ENOSPC))

		Expect(r.start(ctx).DeleteSession(ctx, r.session)).To(Succeed())
		Expect(runLargeTurn(ctx)).To(BeTrue())
	})
})
