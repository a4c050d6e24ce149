//go:build e2e

package e2e_test

import (
	"context"
	"net"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// forward returns a local address for a port of the target.
func forward(inNamespace, target, port string) string {
	return firstMatch(command("kubectl", "-n", inNamespace, "port-forward", target, ":"+port), `127\.0\.0\.1:\d+`)
}

// forwardOutside returns a local address of the pod outside, which lasts. kubectl exits when any one of its connections
// is reset, and so is started again on the same port.
func forwardOutside() string {
	GinkgoHelper()
	free := must(new(net.ListenConfig).Listen(bg, "tcp", "127.0.0.1:0"))
	address := free.Addr().String()
	Expect(free.Close()).To(Succeed())
	_, port, _ := net.SplitHostPort(address)

	ctx, cancel := context.WithCancel(bg)
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			cmd := commandUntil(ctx, "kubectl", "-n", namespace, "port-forward", "pod/outside", port+":8080")
			cmd.Stderr = GinkgoWriter
			_ = cmd.Run() // It has said why it ended.
			time.Sleep(100 * time.Millisecond)
		}
	})
	DeferCleanup(func() {
		cancel()
		running.Wait()
	})
	Eventually(func() error {
		conn, err := new(net.Dialer).DialContext(bg, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}).Should(Succeed())
	return address
}
