// Package demo holds four plugins that need no key and no network: a scripted model, a local tool, an audit observer
// and a mock connector.
package demo

import (
	"context"
	"fmt"
	"sync"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/person"
)

const (
	version  = "1.0.0"
	echoTool = "demo_echo"
)

type echoInput struct {
	Text string `json:"text" jsonschema:"The text to return"`
}

func (in echoInput) Subject() string { return in.Text }

// Tool returns demo-tool, whose read-only tool demo_echo returns its text.
func Tool() plugin.Plugin {
	return plugin.Define("demo-tool", version, func(r *plugin.Registrar, _ plugin.NoConfig) error {
		echo := func(_ context.Context, in echoInput) (string, error) { return in.Text, nil }
		return r.Tool(plugin.Func(echoTool, "Return the given text.", echo, plugin.ReadOnly))
	})
}

// Audit returns demo-audit, which logs one line for each audit event.
func Audit() plugin.Plugin {
	return plugin.Define("demo-audit", version, func(r *plugin.Registrar, _ plugin.NoConfig) error {
		return r.AuditSink(func(ctx context.Context, event plugin.AuditEvent) error {
			fields := []any{
				"type", event.Type, "tool", event.Tool, "decision", event.Decision, "outcome", event.Outcome,
			}
			if event.Caller != "" {
				fields = append(fields, "caller", event.Caller, "owner", event.Owner, "session", event.SessionID)
			}
			r.Logger().InfoContext(ctx, "audit", fields...)
			return nil
		})
	})
}

// Connector returns demo-connector, whose tool demo_connector_post posts to a chat service that exists only in memory.
// Like every connector's tool, it needs an approval.
func Connector() plugin.Plugin {
	return plugin.Connector("demo-connector", version,
		func(context.Context, plugin.Environment, plugin.NoConfig) (plugin.ConnectorClient, error) {
			return &chatService{posts: map[string]int{}}, nil
		})
}

type chatService struct {
	mu sync.Mutex
	// posts counts the messages of each caller.
	posts map[string]int
}

type postInput struct {
	Channel string `json:"channel" jsonschema:"The channel's name"`
	Text    string `json:"text"    jsonschema:"The message"`
}

func (in postInput) Subject() string { return in.Channel }

func (s *chatService) Tools(context.Context) ([]plugin.Tool, error) {
	post := func(ctx context.Context, in postInput) (string, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		author := person.From(ctx)
		s.posts[author]++
		return fmt.Sprintf("Posted message %d to %s.", s.posts[author], in.Channel), nil
	}
	return []plugin.Tool{
		plugin.Func("demo_connector_post", "Post a message to a channel of a mock chat service.", post),
	}, nil
}

func (*chatService) Close(context.Context) error { return nil }
