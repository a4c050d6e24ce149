// Package calltool makes a tool of a function that needs its call, for the session or to ask a person.
package calltool

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// Func is [plugin.Func] for such a function.
func Func[In any](
	name, description string, run func(context.Context, plugin.Call, In) (string, error), options ...plugin.ToolOption,
) plugin.Tool {
	tool := plugin.Func[In](name, description, nil, options...)
	tool.Execute = func(ctx context.Context, call plugin.Call) (plugin.Result, error) {
		var in In
		if err := json.Unmarshal(call.Input, &in); err != nil {
			return plugin.Result{}, fmt.Errorf("read the input: %w", err)
		}
		text, err := run(ctx, call, in)
		return plugin.Result{Text: text}, err
	}
	return tool
}
