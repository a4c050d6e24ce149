package api

// Timing says where the time of a turn went, in milliseconds. No moment counts twice, so tools that ran side by side
// count once, and a subagent's calls count as what they are. What the parts leave of the total is the harness's own
// work, with the hooks around the turn.
type Timing struct {
	// TotalMS runs from when the turn was accepted to its end.
	TotalMS int64 `json:"totalMs"`
	// QueuedMS passed before the turn started.
	QueuedMS int64 `json:"queuedMs,omitempty"`
	// ModelMS went into model calls, those for summaries too, and RetryMS into calls that failed and the waits after
	// them.
	ModelMS int64 `json:"modelMs,omitempty"`
	RetryMS int64 `json:"retryMs,omitempty"`
	ToolMS  int64 `json:"toolMs,omitempty"`
	// WaitingMS passed while a question to a person was open.
	WaitingMS int64 `json:"waitingMs,omitempty"`
	// PausedMS passed while no process worked on the turn. It includes the step that a crash took.
	PausedMS int64 `json:"pausedMs,omitempty"`
}
