package module

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestModule(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	RunSpecs(t, "Module transport")
}

var _ = Describe("A module that leaves a cancelled request unanswered", func() {
	const greet = `#!/bin/sh
read line
echo '{"jsonrpc": "2.0", "id": 1, "result": {"protocolVersion": 1, "id": "m", "version": "1", "apiVersion": 1}}'
`
	log := slog.New(slog.DiscardHandler)
	launch := func(then string) *process {
		path := filepath.Join(GinkgoT().TempDir(), "module")
		Expect(os.WriteFile(path, []byte(greet+then), 0o700)).To(Succeed())
		m, _, err := spawn(path, log)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(m.stop, time.Duration(0))
		return m
	}

	DescribeTable("is ended if it has stopped reading", func(ctx context.Context, size int) {
		if runtime.GOOS != "linux" && size == 1 {
			Skip("only Linux tells what waits in a pipe")
		}
		m := launch("sleep 120")
		m.onCancel = func(answered <-chan struct{}) { m.killIfStalled(answered, 0) }
		ctx, cancel := context.WithCancel(ctx)
		cancel()
		done := make(chan error, 1)
		go func() {
			_, err := call[json.RawMessage](ctx, &m.peer, methodExecute, strings.Repeat("a", size))
			done <- err
		}()
		Eventually(done).Should(Receive(MatchError(errExited)))
		Expect(m.child.Exited).To(BeClosed())
	},
		Entry("with a small request", 1),
		Entry("with one that its pipe cannot hold", 200_000),
	)

	It("lives on if it reads", func(ctx context.Context) {
		allRead := filepath.Join(GinkgoT().TempDir(), "read")
		m := launch("head -n 1 >/dev/null; touch " + allRead + "; cat >/dev/null")
		Expect(m.conn.Notify(ctx, methodCancel, strings.Repeat("a", 200_000))).To(Succeed())
		Eventually(allRead).Should(BeAnExistingFile())
		m.killIfStalled(nil, 0)
		Expect(m.child.Exited).NotTo(BeClosed())
	})
})
