package kubectlharness

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

var _ = It("relays a reply that starts before the request's body has ended", func(ctx context.Context) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		_ = control.EnableFullDuplex()
		_ = control.Flush()
		_, _ = io.Copy(w, r.Body)
	}))
	defer echo.Close()
	tunnel := &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, echo.Listener.Addr().String())
	}}
	relay := httptest.NewServer((&app{stderr: io.Discard}).relay(tunnel))
	defer relay.Close()

	body, rest := io.Pipe()
	defer context.AfterFunc(ctx, func() { _ = rest.Close() })()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, relay.URL, body)
	Expect(err).NotTo(HaveOccurred())
	response, err := relay.Client().Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	Expect(io.WriteString(rest, "late")).To(Equal(4))
	Expect(rest.Close()).To(Succeed())
	Expect(io.ReadAll(response.Body)).To(BeEquivalentTo("late"))
}, SpecTimeout(20*time.Second))

var _ = It("answers one request after another while the harness cannot be reached", func(ctx context.Context) {
	tunnel := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("no pod is ready")
	}}
	serverLog := gbytes.NewBuffer()
	relay := httptest.NewUnstartedServer((&app{stderr: io.Discard}).relay(tunnel))
	relay.Config.ErrorLog = log.New(serverLog, "", 0)
	relay.Start()
	defer relay.Close()

	for range 20 {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, relay.URL, strings.NewReader("{}"))
		Expect(err).NotTo(HaveOccurred())
		response, err := relay.Client().Do(request)
		Expect(err).NotTo(HaveOccurred())
		Expect(response).To(HaveHTTPBody(ContainSubstring("cannot be reached")))
	}
	Expect(string(serverLog.Contents())).To(BeEmpty())
}, SpecTimeout(20*time.Second))
