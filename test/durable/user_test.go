package durable_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
)

// user keeps one session busy through every restart, and notes what the harness has told it.
type user struct {
	agent     *agent
	sessionID string
	random    *rand.Rand

	turns []*sentTurn
	// answers has the action that was taken on each question, by its id.
	answers map[string]api.Action
}

type sentTurn struct {
	id      string
	request api.TurnRequest
	// keys are those of the script's calls, in order. No other call has one of them.
	keys    []string
	outcome api.Turn
}

func newUser(a *agent, sessionID string, random *rand.Rand) *user {
	return &user{agent: a, sessionID: sessionID, random: random, answers: map[string]api.Action{}}
}

// workUntil sends up to three turns at once, so that some are queued, and sees them to their end.
func (u *user) workUntil(ctx context.Context, finished <-chan struct{}) error {
	for {
		select {
		case <-finished:
			return nil
		default:
		}
		first := len(u.turns)
		for range 1 + u.random.IntN(3) {
			turn := u.newTurn()
			if _, err := u.put(ctx, turn); err != nil {
				return fmt.Errorf("submit turn %s: %w", turn.id, err)
			}
		}
		for _, turn := range u.turns[first:] {
			if err := u.follow(ctx, turn); err != nil {
				return fmt.Errorf("follow turn %s: %w", turn.id, err)
			}
		}
	}
}

func (u *user) newTurn() *sentTurn {
	turn := &sentTurn{id: fmt.Sprintf("%s.%d", u.sessionID, len(u.turns))}
	turn.request = script(u.newScript(turn, readTool, writeTool, publishTool, "task"))
	u.turns = append(u.turns, turn)
	return turn
}

// newScript calls each of the tools once, in a random order. The results of reads fill the model's window.
func (u *user) newScript(turn *sentTurn, tools ...string) string {
	lines := []string{"/remember", "/think"}
	for _, i := range u.random.Perm(len(tools)) {
		if tools[i] == "task" {
			prompt := u.newScript(turn, readTool, readTool, writeTool, publishTool)
			lines = append(lines, fmt.Sprintf(`/call task {"prompt":%q}`, prompt))
			continue
		}
		key := fmt.Sprintf("%s.%d", turn.id, len(turn.keys))
		turn.keys = append(turn.keys, key)
		if tools[i] == readTool {
			lines = append(lines, fmt.Sprintf(`/call %s {"key":%q,"size":%d}`, readTool, key, u.random.IntN(3000)))
		} else {
			lines = append(lines, call(tools[i], key))
		}
	}
	return strings.Join(lines, "\n")
}

func (u *user) put(ctx context.Context, turn *sentTurn) (api.Turn, error) {
	defer u.agent.reach(ctx, point{kind: turnAccepted})
	return retry(ctx, u.agent, func(c *client.Client) (api.Turn, error) {
		u.agent.reach(ctx, point{kind: turnSent})
		return c.Submit(ctx, u.sessionID, turn.id, turn.request)
	})
}

// follow answers a turn's questions until it has ended. It reads the turn before it repeats the PUT, which would
// otherwise make up for a turn that was lost.
func (u *user) follow(ctx context.Context, turn *sentTurn) error {
	for {
		now, err := retry(ctx, u.agent, func(c *client.Client) (api.Turn, error) {
			return c.WaitTurn(ctx, u.sessionID, turn.id)
		})
		if err != nil {
			return err
		}
		repeat, err := u.put(ctx, turn)
		if err != nil {
			return err
		}
		if repeat.State != now.State {
			return fmt.Errorf("it was %s, and is %s after a repeat of its PUT", now.State, repeat.State)
		}
		if now.State.Ended() {
			turn.outcome = now
			return nil
		}
		if err := u.answerQuestion(ctx); err != nil {
			return err
		}
	}
}

func (u *user) answerQuestion(ctx context.Context) error {
	questions, err := retry(ctx, u.agent, func(c *client.Client) ([]api.Interaction, error) {
		return c.Interactions(ctx)
	})
	if err != nil {
		return err
	}
	for _, question := range questions {
		if question.SessionID == u.sessionID {
			return u.answer(ctx, question.ID)
		}
	}
	return errors.New("it waits, and no question is listed")
}

func (u *user) answer(ctx context.Context, id string) error {
	if u.answers[id] != "" {
		return fmt.Errorf("question %s is open after its answer was accepted", id)
	}
	u.answers[id] = []api.Action{api.ActionAllow, api.ActionAllow, api.ActionDeny}[u.random.IntN(3)]
	attempts := 0
	_, err := retry(ctx, u.agent, func(c *client.Client) (api.Interaction, error) {
		attempts++
		u.agent.reach(ctx, point{kind: answerSent})
		return c.Answer(ctx, id, u.answers[id])
	})
	u.agent.reach(ctx, point{kind: answerAccepted})
	refusal, refused := errors.AsType[*api.Error](err)
	if refused && refusal.Code == api.CodeNotPending && attempts > 1 { // An earlier attempt was stored.
		return nil
	}
	return err
}
