package oharness_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/oharness/oharness-operator/harness/api"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = It("A full disk gives a clear error, and the session goes on once it has room", func(ctx context.Context) {
	home := DemoHome()
	server, c := launch(home)
	session := Must(c.CreateSession(ctx, api.SessionSettings{})).ID
	limitFiles := func(size uint64) {
		Expect(unix.Prlimit(server.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY},
			nil)).To(Succeed())
	}
	storageError := HaveField("Code", BeElementOf(api.CodeStorageFull, api.CodeStorageFailed))

	// The prompt fits, and the call that repeats it does not.
	written := Must(os.Stat(filepath.Join(home, "data", "sessions.db-wal"))).Size()
	limitFiles(uint64(written) + 160<<10)
	long := api.TurnRequest{Text: strings.Repeat("a", 100<<10)}
	Expect(c.Run(ctx, session, long)).To(And(HaveField("State", api.TurnFailed), HaveField("Error", storageError)))
	Expect(c.Run(ctx, session, long)).Error().To(And(storageError, MatchError(ContainSubstring("volume"))))

	limitFiles(unix.RLIM_INFINITY)
	Expect(c.Run(ctx, session, api.TurnRequest{Text: "hi"})).To(HaveField("State", api.TurnCompleted))
})
