// Command embed runs one turn in a harness of its own, with an inline plugin.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/oharness/oharness-operator/examples/hello"
	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	h, err := plugins.New(ctx, harness.Options{
		Ephemeral: true,
		Settings:  &config.Settings{Model: "demo/scripted"},
		Entries:   []config.PluginEntry{{ID: "demo-model"}},
		Plugins:   []plugin.Plugin{hello.Plugin()},
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close(ctx)) }()

	session, err := h.CreateSession(ctx, api.SessionSettings{})
	if err != nil {
		return err
	}
	turn, err := h.Run(ctx, session.ID, api.TurnRequest{Text: `/call hello_greet {"name": "world"}`})
	fmt.Println(turn.State, turn.Text)
	return err
}
