package sandbox

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/internal/child"
)

var _ = Describe("The client", func() {
	folderAt := func(handler http.HandlerFunc) Folder {
		server := httptest.NewServer(handler)
		DeferCleanup(server.Close)
		return Folder{Client: NewClient(server.URL, ""), Session: "s"}
	}

	It("refuses an upgrade that it did not ask for", func(ctx context.Context) {
		folder := folderAt(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Connection", "Upgrade")
			w.Header().Set("Upgrade", "other")
			w.WriteHeader(http.StatusSwitchingProtocols)
		})
		Expect(folder.Client.DeleteSession(ctx, "s")).To(MatchError(errUnaskedUpgrade))
	})

	It("refuses a reply with large headers", func(ctx context.Context) {
		folder := folderAt(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Padding", strings.Repeat("x", 2*maxReplyHeader))
		})
		Expect(folder.Read(ctx, "a")).Error().To(MatchError(ContainSubstring("headers exceeded")))
	})

	It("does not follow an endless reply to the start of a background command", func(ctx context.Context) {
		client := folderAt(func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = w.Write([]byte("{}\n"))
			}
		}).Client
		client.boot.Store("known")
		client.patience = time.Nanosecond
		command := Command{Session: "s", ID: "a", Line: "true", Background: true}
		Expect(client.Run(ctx, command, nil)).Error().To(MatchError(ErrOutcomeUnknown))
	}, SpecTimeout(30*time.Second))

	It("holds a bounded input for a server that does not read", func(ctx context.Context) {
		client := folderAt(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Connection", "Upgrade")
			w.Header().Set("Upgrade", programProtocol)
			w.WriteHeader(http.StatusSwitchingProtocols)
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				context.AfterFunc(ctx, func() { closeAll(conn) })
			}
		}).Client
		stream, err := client.StartProgram(ctx, Program{Args: []string{"cat"}}, func(string) {})
		Expect(err).NotTo(HaveOccurred())
		defer stream.Stop(-programGrace)
		piece := make([]byte, maxInputBacklog/16)
		for i := 0; i < 64 && err == nil; i++ {
			_, err = stream.Stdin.Write(piece)
		}
		Expect(err).To(MatchError(child.ErrBacklog))
	})
})

var _ = Describe("A token file", func() {
	It("has the same token with a byte order mark and a line end as without", func(ctx context.Context) {
		dir := GinkgoT().TempDir()
		plain, marked := filepath.Join(dir, "plain"), filepath.Join(dir, "marked")
		Expect(os.WriteFile(plain, []byte("token"), 0o600)).To(Succeed())
		Expect(os.WriteFile(marked, []byte("\ufefftoken\r\n"), 0o600)).To(Succeed())
		server := httptest.NewServer(NewServer(Options{Dir: dir, TokenFile: plain, Log: slog.New(slog.DiscardHandler)}))
		DeferCleanup(server.Close)
		client := NewClient(server.URL, marked)
		DeferCleanup(client.Close)
		Expect(client.DeleteSession(ctx, "s")).To(Succeed())
	})
})
