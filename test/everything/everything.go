// Package everything is a plugin that uses every contribution, and tells through its tools and page what reached it.
package everything

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
)

type config struct {
	Key plugin.Secret `json:"key"`
	// Hang makes the dispose function ignore its bound.
	Hang bool `json:"hang"`
}

type state struct {
	config
	r *plugin.Registrar

	mu   sync.Mutex
	seen []string
}

func (s *state) record(what string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen = append(s.seen, what)
	return nil
}

// Plugin returns everything.
func Plugin() plugin.Plugin {
	return plugin.Define("everything", "1.2.3", func(r *plugin.Registrar, c config) error {
		s := &state{config: c, r: r}
		do := plugin.Func[input]("do", "Do something.", nil, plugin.SessionLocal)
		do.Execute = s.do
		return errors.Join(
			r.Tool(do),
			r.Skill(plugin.Skill{Name: "all", Description: "About all", Body: "Body of all"}),
			r.ModelProvider(plugin.ModelProvider{
				ID: "every", Models: []plugin.Model{{ID: "model", ContextWindow: 9000}}, Stream: s.stream,
			}),
			r.ModelProvider(plugin.ModelProvider{
				ID: "seeing", Models: []plugin.Model{{ID: "model", Price: &plugin.Price{Input: 1000}}},
				AnyModel: true, TakesImages: true, Stream: describeImages,
			}),
			r.AuthProvider(plugin.AuthProvider{Provider: "every", Credential: s.credential}),
			r.Hooks(plugin.Hooks{
				SessionStart: func(context.Context, plugin.SessionStart) error { return s.record("sessionStart") },
				TurnStart:    func(context.Context, plugin.TurnStart) error { return s.record("turnStart") },
				BeforeTool: func(_ context.Context, event plugin.BeforeTool) (plugin.Verdict, error) {
					return plugin.Verdict{
						Block:  strings.Contains(string(event.Input), "forbidden"),
						Reason: "not that",
					}, nil
				},
				AfterTool: func(context.Context, plugin.AfterTool) error { return s.record("afterTool") },
				TurnEnd:   func(context.Context, plugin.TurnEnd) error { return s.record("turnEnd") },
				QuestionOpen: func(_ context.Context, event plugin.QuestionOpen) error {
					return s.record("question about " + event.Service)
				},
				SessionDelete: func(_ context.Context, event plugin.SessionDelete) error {
					return s.record("deleting " + event.SessionKey + ".")
				},
				SkillLoad: func(_ context.Context, event plugin.SkillLoad) (string, error) {
					return "Note on " + event.Name, nil
				},
			}),
			r.AuditSink(func(_ context.Context,
				event plugin.AuditEvent) error {
				return s.record("audit " + event.Subject)
			}),
			r.PromptSource(func(context.Context, plugin.PromptRequest) (string,
				error) {
				return "Section of everything", nil
			}),
			r.Page(plugin.Page{ID: "all", Title: "All", Read: s.read, Act: refuseAction}),
			r.OnStart(func(context.Context) error {
				r.Logger().Info("started")
				return s.record("start")
			}),
			r.OnDispose(s.dispose))
	})
}

type input struct {
	What string `json:"what"`
	// Image is a PNG in base64.
	Image string `json:"image,omitempty"`
}

func (in input) Subject() string { return in.What }

func (s *state) do(ctx context.Context, call plugin.Call) (result plugin.Result, err error) {
	var in input
	err = json.Unmarshal(call.Input, &in)
	switch in.What {
	case "block":
		call.Output("live")
		_ = s.record("blocking")
		<-ctx.Done()
		err = s.record("cancelled")
	case "connect":
		linked := make(chan struct{})
		err = call.Connect(ctx, plugin.Connection{
			Service: "all",
			Link: func(context.Context) (string, error) {
				close(linked)
				return "https://example.com/consent", nil
			},
			Wait: func(context.Context) error {
				<-linked
				return nil
			},
		})
	case "key":
		result.Text = call.SessionKey
	case "environment":
		result.Text = strings.Join(append(os.Environ(), os.Args...), " ")
	case "processes":
		sleeper := exec.CommandContext(context.WithoutCancel(ctx), "sleep", "60")
		err = sleeper.Start()
		if err == nil {
			result.Text = strconv.Itoa(os.Getpid()) + " " + strconv.Itoa(sleeper.Process.Pid)
		}
	case "image":
		var data []byte
		data, err = base64.StdEncoding.DecodeString(in.Image)
		result.Images = &plugin.Images{{MediaType: "image/png", Data: data}}
	case "exit":
		s.r.Exit()
	}
	return result, err
}

func (s *state) credential(ctx context.Context, store plugin.CredentialStore) (plugin.Secret, error) {
	if err := store.Save(ctx, s.Key); err != nil {
		return "", err
	}
	return store.Load(ctx)
}

func (s *state) stream(_ context.Context, request plugin.ModelRequest, emit func(plugin.Delta)) (plugin.Reply, error) {
	switch last := request.Messages[len(request.Messages)-1]; {
	case request.Credential != s.Key || last.Text == "fail":
		return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelOutOfQuota, Message: "no more"}
	case last.Role == plugin.RoleUser:
		return plugin.Reply{
			Calls:  []plugin.ToolCall{{Name: "do", Input: json.RawMessage(`{"broken`)}},
			Native: json.RawMessage(`"kept"`),
		}, nil
	}
	native := string(request.Messages[len(request.Messages)-2].Native)
	emit(plugin.Delta{Reasoning: "one "})
	emit(plugin.Delta{Reasoning: "two"})
	return plugin.Reply{Text: native + request.System, Usage: plugin.Usage{InputTokens: 7}}, nil
}

// describeImages answers with the images of the conversation. It has only the model "model".
func describeImages(_ context.Context, request plugin.ModelRequest, _ func(plugin.Delta)) (plugin.Reply, error) {
	if request.Model != "model" {
		return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelRejected, Message: "unknown", NoSuchModel: true}
	}
	var text strings.Builder
	for _, message := range request.Messages {
		for _, image := range message.Images {
			fmt.Fprintf(&text, "%s %s %x;", message.Role, image.MediaType, image.Data)
		}
	}
	return plugin.Reply{Text: text.String(), Usage: plugin.Usage{InputTokens: 10}}, nil
}

func (s *state) read(context.Context) (plugin.PageView, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return plugin.PageView{Sections: []plugin.PageSection{{Text: strings.Join(slices.Clone(s.seen), ",")}}}, nil
}

func refuseAction(context.Context, plugin.PageAction) error {
	return &plugin.InputError{Message: "not now"}
}

func (s *state) dispose(context.Context) error {
	if s.Hang {
		time.Sleep(time.Minute)
	}
	return os.WriteFile(filepath.Join(s.r.DataDir(), "disposed"), nil, 0o600)
}
