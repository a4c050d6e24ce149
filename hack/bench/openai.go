package main

import (
	"context"
	"net/http"
	"strings"
)

const (
	completionRequest = `{"stream": true, "stream_options": {"include_usage": true},
		"messages": [{"role": "user", "content": "Say something about the weather, in about twenty words."}]}`
	sessionsPath = "/v1/sessions"
)

// measureOpenAI sets a completion, which makes a session too, against a turn in a session that exists and in a new one.
func measureOpenAI(ctx context.Context, dir string) {
	compareTurns(ctx, dir, "Streamed completion over POST", streamCompletion, postStreamed)
	compareTurns(ctx, dir, "The same, over POST in a new session", streamCompletion, postInNewSession)
}

func streamCompletion(ctx context.Context, url, _ string) {
	base, _, _ := strings.Cut(url, sessionsPath)
	var reply strings.Builder
	stream(ctx, base+"/openai/v1/chat/completions", completionRequest, &reply)
	expect(reply.String(), `"finish_reason":"stop"`)
}

func postInNewSession(ctx context.Context, url, id string) {
	base, _, _ := strings.Cut(url, sessionsPath)
	session := base + sessionsPath + "/" + id
	fetch(ctx, http.MethodPut, session, "{}")
	turn(ctx, session+"/turns")
}
