package a2aserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

const (
	defaultDescription = "An agent that answers questions and carries out tasks."
	bearerScheme       = "bearer"
)

// card serves the agent card. Anyone may read it, so it is made from nothing but the description and the address.
type card struct {
	description string
	// publicURL is nil if the address is the one under which the card was asked for.
	publicURL   *url.URL
	needsBearer bool
}

func (c card) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	encoded, err := encodeCard(r.Context(), c.describe(c.addressFor(r)), versionOf(r))
	if err != nil {
		refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = newReplyWriter(w).Write(encoded) // The client has gone, and cannot be told.
}

func (c card) addressFor(r *http.Request) *url.URL {
	switch {
	case c.publicURL != nil:
		return c.publicURL
	case r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https":
		return &url.URL{Scheme: "https", Host: r.Host}
	default:
		return &url.URL{Scheme: "http", Host: r.Host}
	}
}

func (c card) describe(address *url.URL) *a2a.AgentCard {
	description := cmp.Or(c.description, defaultDescription)
	endpoint := address.String() + rpcPath
	described := &a2a.AgentCard{
		Name:        address.Hostname(),
		Description: description,
		Version:     "1",
		SupportedInterfaces: []*a2a.AgentInterface{
			{URL: endpoint, ProtocolBinding: a2a.TransportProtocolJSONRPC, ProtocolVersion: a2a.Version},
			{URL: endpoint, ProtocolBinding: a2a.TransportProtocolJSONRPC, ProtocolVersion: a2av0.Version},
		},
		Capabilities: a2a.AgentCapabilities{Streaming: true},
		DefaultInputModes: []string{
			"text/plain",
			"application/json",
			"image/png",
			"image/jpeg",
			"image/gif",
			"image/webp",
		},
		DefaultOutputModes: []string{"text/plain"},
		Skills: []a2a.AgentSkill{
			{ID: "ask", Name: "Ask", Description: description, Tags: []string{"chat"}},
		},
	}
	if c.needsBearer {
		described.SecuritySchemes = a2a.NamedSecuritySchemes{bearerScheme: a2a.HTTPAuthSecurityScheme{Scheme: "Bearer"}}
		described.SecurityRequirements = a2a.SecurityRequirementsOptions{{bearerScheme: {}}}
	}
	return described
}

// encodeCard adds the fields of 0.3, unless the client has said that it speaks 1.0.
func encodeCard(ctx context.Context, described *a2a.AgentCard, version a2a.ProtocolVersion) ([]byte, error) {
	if version == a2a.Version {
		return json.Marshal(described)
	}
	forBoth, ok := a2av0.NewStaticAgentCardProducer(described).(a2asrv.AgentCardJSONProducer)
	if !ok {
		return nil, errors.New("the SDK cannot write a card for A2A 0.3")
	}
	return forBoth.CardJSON(ctx)
}
