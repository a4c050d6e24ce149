package courier_test

import (
	"context"
	"errors"
	"net"
	"testing"
	"testing/synctest"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/courier"
	"github.com/oharness/oharness-operator/controllers/internal/runs"
)

// When the operator stops, its controller takes no more replies.
func TestCloseEndsTheWaitForAReplyToBeTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refuse := func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("refused") }
		offered := make(chan struct{})
		var outcome error
		c := courier.New(refuse, func(ctx context.Context, _ types.NamespacedName) {
			close(offered)
			<-ctx.Done()
			outcome = ctx.Err()
		})
		run := &v1.HarnessRun{}
		known := c.Heard(run, runs.Agent{Endpoint: runs.Endpoint{Address: "127.0.0.1:8080"}})
		c.Ask(t.Context(), run, runs.OpenSession, known)
		<-offered

		c.Close()
		if !errors.Is(outcome, context.Canceled) {
			t.Errorf("the wait ended with %v", outcome)
		}
	})
}
