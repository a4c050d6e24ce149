package kubectlharness

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"github.com/pkg/browser"

	"github.com/oharness/oharness-operator/harness/api"
)

func (c *chat) ask(q api.Interaction) {
	if q.Kind == api.KindConnect {
		c.print("\nConnect %s? [y/n] ", escapeInvisible(abbreviate(q.Service, 128)))
	} else {
		choices := "y/n"
		if c.terminal {
			choices = "y/n, or n: REASON"
		}
		var input bytes.Buffer
		_ = json.Indent(&input, q.Input, "  ", "  ") // It came as JSON.
		c.print("\n  %s %s\nAllow? [%s] ", q.Tool, escapeInvisible(readableJSON(input.Bytes())), choices)
	}
	if !c.terminal {
		c.print("\n")
	}
}

// parseAnswer returns no action for a line that is no answer, when the question can be asked again. A piped line that
// is no answer cancels the question, and is queued as the next prompt.
func (c *chat) parseAnswer(q api.Interaction, line string, more bool) api.Answer {
	yes, no := actionsOf(q.Kind)
	word, reason, hasReason := strings.Cut(line, ":")
	switch strings.ToLower(word) {
	case "y", "yes", string(yes):
		if !hasReason {
			return api.Answer{Action: yes}
		}
	case "n", "no", string(no):
		if !hasReason || no == api.ActionDeny {
			return api.Answer{Action: no, Reason: strings.TrimSpace(reason)}
		}
	}
	if more && (c.terminal || line == "") {
		return api.Answer{}
	} else if more {
		c.queuedPrompt = line
	}
	return api.Answer{Action: api.ActionCancel}
}

// answer sends an answer, and shows what is wrong with it or where to consent.
func (c *chat) answer(ctx context.Context, q api.Interaction, answer api.Answer) error {
	q, err := c.sendAnswer(ctx, c.client, q, answer)
	if err != nil && ctx.Err() == nil {
		c.note("error: %v", err)
	} else if q.URL != "" {
		c.print("Consent at %s\nThe agent goes on by itself after that; n cancels.\n", q.URL)
		if c.terminal {
			openBrowser(q.URL)
		}
	}
	return err
}

// openBrowser does not wait, since some browsers return only when they are closed. The address has been printed anyway.
func openBrowser(url string) {
	browser.Stdout, browser.Stderr = nil, nil
	go func() { _ = browser.OpenURL(url) }()
}
