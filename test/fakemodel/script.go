package fakemodel

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"time"
)

// thought is all that the model ever thinks.
const thought = "Let me think."

// answer is a text, a call or a refusal.
type answer struct {
	text, callID, tool, input string
	refused                   bool
	// signature is set if the model thought first.
	signature string
}

// sign binds reasoning to an API key.
func sign(reasoning, key string) string {
	sum := sha256.Sum256([]byte(key + "\n" + reasoning))
	return hex.EncodeToString(sum[:])
}

func hasLine(prompt, line string) bool {
	return strings.Contains(prompt, line) && slices.Contains(strings.Split(prompt, "\n"), line)
}

// runScript returns the next answer to the last prompt, and how long to wait before giving it.
func runScript(messages []message, key string) (reply answer, delay time.Duration) {
	var prompt string
	var results []string
	for _, m := range messages {
		if m.role == "user" && (m.refused || hasLine(m.text, "/refuse")) {
			return answer{refused: true}, 0
		}
		results = append(results, m.results...)
		if m.role == "user" && m.text != "" {
			prompt = m.text
			results = nil
		}
	}
	if strings.HasPrefix(prompt, "Summary so far:") && strings.Contains(prompt, "/remember\n") {
		return answer{text: remainingScript(prompt)}, 0
	}
	reply.text = cmp.Or(strings.Join(results, "\n"), "You said: "+prompt)
	if hasLine(prompt, "/think") {
		reply.signature = sign(thought, key)
	}
	done := len(results)
	found := "$FOUND"
	for line := range strings.Lines(prompt) {
		word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case word == "/sleep" && results == nil:
			delay, _ = time.ParseDuration(rest)
		case word == "/find":
			found = regexp.MustCompile(rest).FindString(prompt)
		case word == "/say":
			reply.text = rest
		case word == "/key":
			reply.text = key[max(len(key)-4, 0):]
		case word == "/call" && done > 0:
			done--
		case word == "/call":
			tool, input := splitCall(strings.ReplaceAll(rest, "$FOUND", found))
			return answer{callID: "call_" + rand.Text(), tool: tool, input: input, signature: reply.signature}, delay
		}
	}
	return reply, delay
}

// remainingScript reads a request for a summary, and returns what is left of the last script in it.
func remainingScript(conversation string) string {
	var calls []string
	for line := range strings.Lines(conversation) {
		line, isPrompt := strings.CutPrefix(line, "[user] ")
		if isPrompt {
			calls = nil
		}
		switch {
		case strings.HasPrefix(line, "/call "):
			calls = append(calls, line)
		case strings.HasPrefix(line, "[call] ") && len(calls) > 0:
			calls = calls[1:]
		}
	}
	return "/remember\n" + strings.Join(calls, "")
}

func splitCall(call string) (tool, input string) {
	end := " "
	if strings.HasPrefix(call, `"`) {
		call = call[1:]
		end = `" `
	}
	tool, input, _ = strings.Cut(call, end)
	return tool, input
}
