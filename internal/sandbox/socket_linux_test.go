package sandbox

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = It("The client reaches a socket, but not through a link in its place", func(ctx context.Context) {
	dir := GinkgoT().TempDir()
	socket, link := filepath.Join(dir, "socket"), filepath.Join(dir, "link")
	listener, err := listen(ctx, "unix", socket)
	Expect(err).NotTo(HaveOccurred())
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	Expect(server.Listener.Close()).To(Succeed())
	server.Listener = listener
	server.Start()
	DeferCleanup(server.Close)
	Expect(os.Symlink(socket, link)).To(Succeed())

	Expect(NewClient("unix:"+socket, "").DeleteSession(ctx, "s")).To(Succeed())
	Expect(NewClient("unix:"+link, "").DeleteSession(ctx, "s")).To(MatchError(ErrUnreachable))
})
