// Command witness-module is a module whose page lists as whom each of its contributions was called.
package main

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/module"
)

type witness struct {
	mu   sync.Mutex
	seen []string
}

func (w *witness) record(ctx context.Context, what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	caller, _ := plugin.CallerFrom(ctx)
	w.seen = append(w.seen, what+" as "+cmp.Or(caller.Name, "nobody"))
}

func recorder[Event any](w *witness, what string) func(context.Context, Event) error {
	return func(ctx context.Context, _ Event) error {
		w.record(ctx, what)
		return nil
	}
}

func main() { module.Serve(plugin.Define("witness", "1.0.0", setUp)) }

func setUp(r *plugin.Registrar, _ plugin.NoConfig) error {
	w := &witness{}
	connect := plugin.Func[struct{}]("connect", "Connect an account.", nil)
	connect.Execute = w.connect
	return errors.Join(
		r.Tool(connect),
		r.Hooks(plugin.Hooks{
			SessionStart: recorder[plugin.SessionStart](w, "sessionStart"),
			TurnStart:    recorder[plugin.TurnStart](w, "turnStart"),
			BeforeTool: func(ctx context.Context, _ plugin.BeforeTool) (plugin.Verdict, error) {
				w.record(ctx, "beforeTool")
				return plugin.Verdict{}, nil
			},
			AfterTool: recorder[plugin.AfterTool](w, "afterTool"),
			TurnEnd:   recorder[plugin.TurnEnd](w, "turnEnd"),
		}),
		r.PromptSource(func(ctx context.Context, _ plugin.PromptRequest) (string, error) {
			w.record(ctx, "prompt")
			return "", nil
		}),
		r.AuditSink(func(ctx context.Context, event plugin.AuditEvent) error {
			w.record(ctx, "audit of "+event.Caller+" for "+event.Owner)
			return nil
		}),
		r.Page(plugin.Page{ID: "seen", Title: "Seen", Read: w.read, Act: recorder[plugin.PageAction](w, "act")}))
}

func (w *witness) connect(ctx context.Context, call plugin.Call) (plugin.Result, error) {
	w.record(ctx, "tool")
	linked := make(chan struct{})
	return plugin.Result{}, call.Connect(ctx, plugin.Connection{
		Service: "account",
		Link: func(ctx context.Context) (string, error) {
			w.record(ctx, "link")
			close(linked)
			return "https://example.com/consent", nil
		},
		Wait: func(ctx context.Context) error {
			w.record(ctx, "wait")
			select {
			case <-linked:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		},
	})
}

func (w *witness) read(ctx context.Context) (plugin.PageView, error) {
	w.record(ctx, "read")
	w.mu.Lock()
	defer w.mu.Unlock()
	return plugin.PageView{Sections: []plugin.PageSection{{Text: strings.Join(w.seen, "\n")}}}, nil
}
