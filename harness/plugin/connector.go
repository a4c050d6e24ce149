package plugin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/oharness/oharness-operator/harness/internal/names"
)

// ConnectorClient is a connection to an outside service that has tools.
//
// It lists approved tools only, never a whole catalog, under names with a prefix of its own. It takes the account from
// its config, never from the model's input, and passes cancellation on.
type ConnectorClient interface {
	Tools(context.Context) ([]Tool, error)
	Close(context.Context) error
}

// Connector makes an ordinary plugin that connects during its setup and registers the client's tools. The client is
// closed when the plugin stops, and also when listing fails. Config is parsed as by [Define].
//
// ReadOnly and SessionLocal are turned off in every tool, so that what a service says of its own tools can skip neither
// an approval nor plan mode.
func Connector[C any](
	id, version string, connect func(context.Context, Environment, C) (ConnectorClient, error),
) Plugin {
	return Define(id, version, func(r *Registrar, config C) error {
		client, err := connect(r.Context(), r.env, config)
		if err != nil {
			return fmt.Errorf("connect: %w", err)
		}
		if err := r.OnDispose(client.Close); err != nil {
			return err
		}
		tools, err := client.Tools(r.Context())
		if err != nil {
			return fmt.Errorf("list tools: %w", err)
		}
		for _, tool := range tools {
			tool.ReadOnly = false
			tool.SessionLocal = false
			err = errors.Join(err, r.Tool(tool))
		}
		return err
	})
}

var invalidToolNameChars = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// ToolName returns "NAMESPACE__NAME" in a form that every provider accepts. Where that takes a change, or could be read
// as another pair, a digest is added, so that two pairs do not get one name.
func ToolName(namespace, name string) string {
	joined := namespace + "__" + name
	if names.Tool(joined) && strings.Index(joined, "__") == len(namespace) {
		return joined
	}
	digest := sha256.Sum256([]byte(namespace + "\x00" + name))
	return fmt.Sprintf("%.55s_%x", invalidToolNameChars.ReplaceAllString(joined, "_"), digest[:4])
}
