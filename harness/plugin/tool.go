package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/oharness/oharness-operator/harness/internal/names"
	"github.com/oharness/oharness-operator/harness/internal/subject"
	"github.com/oharness/oharness-operator/internal/schema"
)

// Tool is something that the model can call. Every call passes the permission gate first.
type Tool struct {
	// Name has 1 to 64 letters, digits, "_" and "-", which every provider accepts.
	Name        string `json:"name"`
	Description string `json:"description"`
	// InputSchema is a JSON Schema of type "object", with no oneOf, anyOf or allOf at its root and no remote
	// reference. Input is checked against it before the gate.
	InputSchema json.RawMessage `json:"inputSchema"`
	// ReadOnly promises that a call changes nothing. Such calls need no approval by default, are allowed in plan mode,
	// and run in parallel.
	ReadOnly bool `json:"readOnly"`
	// SessionLocal promises that a call has no effect outside its session. Such calls need no approval by default and
	// are allowed in plan mode.
	SessionLocal bool `json:"sessionLocal"`
	// Subject derives from the input the text that the glob of a permission rule is matched against, such as a path.
	// It appears in audit events. Without a subject, the glob of a deny or ask rule is matched against each string of
	// the input.
	Subject func(input json.RawMessage) string `json:"-"`
	// SubjectParts splits a subject that does several things, as a shell line does. A deny or ask rule then also holds
	// if it matches any part. Allow rules with a glob hold only if the parts are complete, which means that the call
	// does nothing else, and each part matches one of them. It is optional, and a module cannot have it.
	SubjectParts func(subject string) (parts []string, complete bool) `json:"-"`
	// Execute runs a call. Its context ends when the turn is cancelled or the plugin stops. The text of its error
	// goes to the model and into the transcript, so it must hold no secret.
	Execute func(context.Context, Call) (Result, error) `json:"-"`
}

// Call is one use of a tool.
type Call struct {
	ID        string `json:"id"`
	SessionID string `json:"sessionId"`
	// SessionKey names the session and no other, whereas any caller can take the id of a deleted session. Keep a
	// session's data under it. It has only digits and "-". A subagent's calls have their parent's.
	SessionKey string `json:"sessionKey,omitempty"`
	// TurnID tells the call from one with the same ID in another turn of the session.
	TurnID string `json:"turnId,omitempty"`
	// Input is a JSON object that fits the tool's schema.
	Input json.RawMessage `json:"input"`
	// Connect asks the person to link an account, and returns nil once it is connected. It returns [ErrUnattended] at
	// once in a turn that nobody attends, and otherwise waits for ten minutes at most. It works during the call only.
	Connect func(context.Context, Connection) error `json:"-"`
	// Output shows clients a piece of text while the call runs. It is not stored, and the model does not see it. A
	// piece is cut off after 32 KiB, and those past about 1 MiB are dropped. It works during the call only.
	Output func(text string) `json:"-"`
	// Restricted reports whether a permission rule keeps this call from what a call of that tool with that subject
	// would do: the rule denies it, or would ask about it. A tool that reaches more than its subject names, as a search
	// does, leaves out what is restricted. It is nil when there is no such rule, and in a module.
	Restricted func(tool, subject string) bool `json:"-"`
}

// Result is what a tool gives back to the model.
type Result struct {
	// Text is cut off after 64 KiB.
	Text string `json:"text"`
	// Images are shown to the model too. One that is broken or past a limit is replaced by a note.
	Images *Images `json:"images,omitempty"`
}

// ToolOption adjusts a tool made by [Func].
type ToolOption func(*Tool)

// ReadOnly is the [ToolOption] that sets [Tool.ReadOnly].
func ReadOnly(tool *Tool) { tool.ReadOnly = true }

// SessionLocal is the [ToolOption] that sets [Tool.SessionLocal].
func SessionLocal(tool *Tool) { tool.SessionLocal = true }

// Func makes a tool of a function. The schema is derived from the struct In: a field is required unless it is tagged
// omitempty, and its "jsonschema" tag is its description. If In has a method "Subject() string", that is the tool's
// subject. A [json.RawMessage] field takes any object. A type that has no schema makes the registration fail.
func Func[In any](name, description string, run func(context.Context, In) (string, error), options ...ToolOption) Tool {
	tool := Tool{
		Name: name, Description: description,
		Execute: func(ctx context.Context, call Call) (Result, error) {
			var in In
			if err := json.Unmarshal(call.Input, &in); err != nil {
				return Result{}, fmt.Errorf("read the input: %w", err)
			}
			text, err := run(ctx, in)
			return Result{Text: text}, err
		},
		Subject: subjectOf[In](),
	}
	overrides := map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {Type: "object"}}
	if derived, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: overrides}); err == nil {
		tool.InputSchema, _ = json.Marshal(derived) // Without a schema, registration refuses the tool.
	}
	for _, apply := range options {
		apply(&tool)
	}
	return tool
}

func subjectOf[In any]() func(json.RawMessage) string {
	type withSubject interface{ Subject() string }
	if _, ok := any(new(In)).(withSubject); !ok {
		return subject.None
	}
	return func(input json.RawMessage) string {
		in := new(In)
		if err := json.Unmarshal(input, in); err != nil {
			return ""
		}
		return any(in).(withSubject).Subject()
	}
}

func (t Tool) validate() error {
	compiled, err := schema.Compile(t.InputSchema)
	return errors.Join(
		require(names.Tool(t.Name), `a tool's name has 1 to 64 letters, digits, "_" and "-"`),
		require(t.Description != "", "a tool needs a description"),
		require(err == nil && compiled.IsPlainObject(),
			`a tool's input schema must be a valid JSON Schema of type "object", `+
				"with no oneOf, anyOf or allOf at its root"),
		require(t.Execute != nil, "a tool needs an Execute function"),
	)
}
