package v1

// Condition types of a run, beside [ConditionReconciling] and [ConditionStalled].
const (
	// ConditionComplete is true when a run has succeeded.
	ConditionComplete = "Complete"
	// ConditionFailed is true when a run has failed or was cancelled.
	ConditionFailed = "Failed"
)

// Reasons for which a run is held up.
const (
	ReasonHarnessNotFound  = "HarnessNotFound"
	ReasonHarnessSuspended = "HarnessSuspended"
	ReasonHarnessNotReady  = "HarnessNotReady"
	ReasonHarnessTooOld    = "HarnessTooOld"
	ReasonAgentUnavailable = "AgentUnavailable"
	ReasonQueued           = "Queued"
	ReasonQueueFull        = "QueueFull"
)

// Reasons of a run whose turn the agent has.
const (
	ReasonAccepted     = "Accepted"
	ReasonAnswerNeeded = "AnswerNeeded"
)

// Reasons for which a run has finished.
const (
	ReasonCompleted      = "Completed"
	ReasonCallsRefused   = "CallsRefused"
	ReasonCancelled      = "Cancelled"
	ReasonTimedOut       = "TimedOut"
	ReasonTurnFailed     = "TurnFailed"
	ReasonTurnRefused    = "TurnRefused"
	ReasonBudgetExceeded = "BudgetExceeded"
	ReasonTurnLost       = "TurnLost"
	ReasonSchemaInvalid  = "SchemaInvalid"
	ReasonOutputInvalid  = "OutputInvalid"
	ReasonOutputTooLarge = "OutputTooLarge"
)

// ReasonTurnNotCancelled is that of the event for a run that was deleted while its agent could not be reached.
const ReasonTurnNotCancelled = "TurnNotCancelled"
