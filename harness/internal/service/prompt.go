package service

import (
	"context"

	"github.com/oharness/oharness-operator/harness/internal/host"
)

// PreviewPrompt returns the system prompt that the caller's turn in a new session would get.
func (s *Service) PreviewPrompt(ctx context.Context) []host.PromptPart {
	return s.runner.PreviewPrompt(ctx)
}
