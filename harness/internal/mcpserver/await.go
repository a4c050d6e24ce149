package mcpserver

import (
	"context"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
	"github.com/oharness/oharness-operator/harness/internal/service"
)

// awaitTurn returns the turn once it has ended. It cancels a turn whose caller has gone, as nobody can get the answer.
func awaitTurn(ctx context.Context, call *sdk.CallToolRequest, run *service.Run) (api.Turn, error) {
	var watching sync.WaitGroup
	defer watching.Wait()
	ended := make(chan struct{})
	defer close(ended)
	watching.Go(func() {
		if abandoned := keepAlive(ctx, call, ended); abandoned {
			run.Cancel()
		}
	})
	return run.Wait(context.WithoutCancel(ctx))
}

// keepAlive shows the caller that the call goes on, until it has ended or is abandoned.
func keepAlive(ctx context.Context, call *sdk.CallToolRequest, ended <-chan struct{}) (abandoned bool) {
	out := replyFrom(ctx)
	ticker := time.NewTicker(protocol.KeepAliveInterval)
	defer ticker.Stop()
	for beats := 1.0; ; beats++ {
		select {
		case <-ended:
			return false
		case <-out.abandoned:
			return true
		case <-ticker.C:
		}
		token := call.Params.GetProgressToken()
		if token == nil {
			out.beat()
			continue
		}
		// If this fails, the request is abandoned.
		_ = call.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
			ProgressToken: token, Progress: beats, Message: "The agent is working.",
		})
	}
}
