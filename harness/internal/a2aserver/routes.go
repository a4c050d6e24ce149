// Package a2aserver serves the agent over A2A. A context is a session, a task is a durable turn, and an open question
// is the state input-required. It keeps nothing of its own: a task's id names its session and its turn.
package a2aserver

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	a2alog "github.com/a2aproject/a2a-go/v2/log"

	"github.com/oharness/oharness-operator/harness/internal/protocol"
	"github.com/oharness/oharness-operator/harness/internal/service"
)

const rpcPath = "/a2a"

// Routes returns the agent card and the JSON-RPC endpoint. Anyone may read the description. hasToken says that the
// harness has a token.
func Routes(turns *service.Service, description string, hasToken bool) []protocol.Route {
	var publicURL *url.URL
	if turns.Policy != nil {
		publicURL = turns.Policy.PublicURL
	}
	public := card{description: description, publicURL: publicURL, needsBearer: hasToken || turns.Policy != nil}
	return []protocol.Route{
		{Pattern: "GET " + a2asrv.WellKnownAgentCardPath, Handler: public, Public: true},
		{Pattern: rpcPath, Handler: newEndpoint(&handler{service: turns}), Refuse: refuse},
	}
}

// endpoint hands a request to the SDK's transport for its version of the protocol.
type endpoint struct {
	current, legacy, unsupported http.Handler
}

func newEndpoint(h *handler) endpoint {
	options := []a2asrv.TransportOption{
		a2asrv.WithTransportKeepAlive(protocol.KeepAliveInterval),
		a2asrv.WithTransportPanicHandler(func(cause any) error {
			h.service.Log.Error("request failed", "route", rpcPath, "error", fmt.Sprint(cause))
			return a2a.ErrInternalError
		}),
	}
	return endpoint{
		current: a2asrv.NewJSONRPCHandler(h, options...),
		legacy:  a2av0.NewJSONRPCHandler(h, options...),
		// This wrapper holds the SDK's check of the version, which refuses under the request's own id.
		unsupported: a2asrv.NewJSONRPCHandler(&a2asrv.InterceptedHandler{Handler: h, Logger: silent()}, options...),
	}
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := protocol.ReadBody(w, r)
	if err != nil {
		refuse(w, err)
		return
	}
	r = r.WithContext(a2alog.AttachLogger(r.Context(), silent()))
	r.Body = io.NopCloser(bytes.NewReader(body))
	transport := e.unsupported
	switch versionOf(r) {
	case a2a.Version:
		transport = e.current
	case a2av0.Version:
		transport = e.legacy
	}
	transport.ServeHTTP(newReplyWriter(w), r)
}

// versionOf returns the major and minor version that a request asks for. One that names none is of 0.3.
func versionOf(r *http.Request) a2a.ProtocolVersion {
	given := cmp.Or(r.Header.Get(a2a.SvcParamVersion), r.URL.Query().Get(a2a.SvcParamVersion), string(a2av0.Version))
	major, rest, _ := strings.Cut(given, ".")
	minor, _, _ := strings.Cut(rest, ".")
	return a2a.ProtocolVersion(major + "." + minor)
}
