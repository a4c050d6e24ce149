package agent

import (
	"context"
	"strconv"

	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// sessionKey returns the name by which plugins tell a session from all others. The time sets it apart from a session
// with the same number on a volume that was lost.
func sessionKey(session store.Session) string {
	return strconv.FormatInt(session.Number, 10) + "-" + strconv.FormatInt(session.CreatedAt.UnixMilli(), 10)
}

// ReportDeletion tells the plugins that a session is about to be deleted.
func (r *Runner) ReportDeletion(ctx context.Context, session store.Session) {
	event := plugin.SessionDelete{SessionID: session.ID, SessionKey: sessionKey(session)}
	r.Registry.SessionDelete(asOwner(context.WithoutCancel(ctx), session), event)
}
