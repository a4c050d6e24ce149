// Package hello is a plugin with one tool.
package hello

import (
	"cmp"
	"context"

	"github.com/oharness/oharness-operator/harness/plugin"
)

type config struct {
	Greeting string `json:"greeting"`
}

type input struct {
	Name string `json:"name" jsonschema:"Whom to greet"`
}

// Plugin returns hello-tools.
func Plugin() plugin.Plugin {
	return plugin.Define("hello-tools", "1.0.0", func(r *plugin.Registrar, c config) error {
		greet := func(_ context.Context, in input) (string, error) {
			return cmp.Or(c.Greeting, "Hello") + ", " + in.Name + "!", nil
		}
		return r.Tool(plugin.Func("hello_greet", "Return a greeting.", greet, plugin.ReadOnly))
	})
}
