package mcpserver

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/access"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
	"github.com/oharness/oharness-operator/harness/internal/service"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/hops"
)

const (
	// maxHops is how many calls of "ask" may wait on one another in a chain.
	maxHops = 4

	codeHopLimit api.Code = "hop_limit"
)

type question struct {
	Prompt  string `json:"prompt" jsonschema:"The task or question, with all that the agent needs to know."`
	Session string `json:"session,omitempty" jsonschema:"The session of an earlier answer, to go on with it."`
}

type answer struct {
	Text         string       `json:"text" jsonschema:"The agent's reply."`
	Session      string       `json:"session" jsonschema:"Pass it to the next call to go on with the conversation."`
	Usage        plugin.Usage `json:"usage" jsonschema:"The tokens that the agent's model used."`
	RefusedCalls int          `json:"refusedCalls,omitempty" jsonschema:"How many of its tool calls were not allowed."`
}

func describeAsk(description string) *sdk.Tool {
	const usage = "Ask this agent, and wait for its answer. It works with its own instructions and tools, and sees " +
		"nothing of your conversation. Leave out session to start a new conversation with it."
	return &sdk.Tool{Name: "ask", Description: strings.TrimSpace(description + "\n\n" + usage)}
}

type asker struct {
	turns *service.Service
}

// ask runs one turn. The SDK makes a tool error of an error, and gives a result without content the answer as text.
func (a asker) ask(ctx context.Context, call *sdk.CallToolRequest, q question) (*sdk.CallToolResult, answer, error) {
	passed, err := hopsOf(call)
	if err != nil {
		return nil, answer{}, userFacingError(err)
	}
	run, sessionID, err := a.startTurn(hops.With(ctx, passed+1), q)
	if err != nil {
		return nil, answer{}, userFacingError(err)
	}
	turn, err := awaitTurn(ctx, call, run)
	if err != nil {
		return nil, answer{}, userFacingError(err)
	}
	result := &sdk.CallToolResult{}
	if turn.Error != nil {
		result.SetError(userFacingError(turn.Error))
	}
	return result, answer{Text: turn.Text, Session: sessionID, Usage: turn.Usage, RefusedCalls: turn.RefusedCalls}, nil
}

// hopsOf returns how many calls of "ask" have led to this one, and refuses it if they are too many.
func hopsOf(call *sdk.CallToolRequest) (int, error) {
	given, isGiven := call.Params.Meta[hops.MetaKey]
	if !isGiven {
		return 0, nil
	}
	count, isNumber := given.(float64)
	switch {
	case !isNumber || count < 0 || count != math.Trunc(count):
		return 0, api.CodeInvalidRequest.Errorf("%q in _meta must be a whole number, and not negative", hops.MetaKey)
	case count >= maxHops:
		const format = "agents have passed this request on %d times, which is the hop limit; they may be asking " +
			"each other in a circle. Do not ask again, and answer with what you have"
		return 0, codeHopLimit.Errorf(format, maxHops)
	default:
		return int(count), nil
	}
}

// startTurn never creates a session under the caller's id. Models would all think of the same few, and so mix the
// conversations of the people for whom they ask with one key.
func (a asker) startTurn(ctx context.Context, q question) (run *service.Run, sessionID string, err error) {
	if strings.TrimSpace(q.Prompt) == "" {
		return nil, "", api.CodeInvalidRequest.Errorf("the prompt is empty")
	}
	request := api.TurnRequest{Text: q.Prompt, Principal: access.PrincipalFrom(ctx)}
	if q.Session == "" {
		return a.startInNewSession(ctx, request)
	}
	run, err = a.turns.StartTurn(ctx, q.Session, request)
	if service.HasCode(err, api.CodeNotFound) {
		err = api.CodeNotFound.Errorf("there is no such session; give that of an earlier answer, or leave it out")
	}
	return run, q.Session, err
}

func (a asker) startInNewSession(ctx context.Context, request api.TurnRequest) (*service.Run, string, error) {
	session, err := a.turns.CreateSession(ctx, api.SessionSettings{})
	if err != nil {
		return nil, "", err
	}
	run, err := a.turns.StartTurn(ctx, session.ID, request)
	if err != nil {
		_ = a.turns.DeleteSession(ctx, session.ID) // At worst an empty session stays.
	}
	return run, session.ID, err
}

func userFacingError(err error) error {
	refusal, _ := protocol.Refusal(http.Header{}, err)
	return fmt.Errorf("%s: %w", refusal.Code, refusal)
}
