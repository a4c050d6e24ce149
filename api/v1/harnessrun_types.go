package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// HarnessRun is one prompt that an agent carries out with nobody at the keyboard. It is a durable turn in the pod that
// the Harness has already, and belongs to the caller "token".
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hrun
// +kubebuilder:printcolumn:name="Harness",type=string,JSONPath=`.spec.harnessRef.name`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name="Refused",type=integer,JSONPath=`.status.refusedCalls`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type HarnessRun struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec says what to do. Only cancel can be changed.
	// +required
	Spec HarnessRunSpec `json:"spec"`
	// status says how far the run has come, and has its result.
	// +kubebuilder:default={"observedGeneration":-1,"phase":"Pending"}
	// +optional
	Status HarnessRunStatus `json:"status,omitzero"`
}

// HarnessRunSpec says what a run does.
//
// +kubebuilder:validation:XValidation:rule="self.harnessRef == oldSelf.harnessRef",message="harnessRef cannot be changed; create another run"
// +kubebuilder:validation:XValidation:rule="self.prompt == oldSelf.prompt",message="prompt cannot be changed; create another run"
// +kubebuilder:validation:XValidation:rule="has(self.session) && has(oldSelf.session) ? self.session == oldSelf.session : (!has(self.session) || size(self.session) == 0) && (!has(oldSelf.session) || size(oldSelf.session) == 0)",message="session cannot be changed; create another run"
// +kubebuilder:validation:XValidation:rule="has(self.outputSchema) == has(oldSelf.outputSchema) && (!has(self.outputSchema) || self.outputSchema == oldSelf.outputSchema)",message="outputSchema cannot be changed; create another run"
// +kubebuilder:validation:XValidation:rule="has(self.approvals) == has(oldSelf.approvals) && (!has(self.approvals) || self.approvals == oldSelf.approvals)",message="approvals cannot be changed; create another run"
// +kubebuilder:validation:XValidation:rule="has(self.timeout) == has(oldSelf.timeout) && (!has(self.timeout) || duration(self.timeout) == duration(oldSelf.timeout))",message="timeout cannot be changed; create another run"
// +kubebuilder:validation:XValidation:rule="has(self.ttlAfterFinished) == has(oldSelf.ttlAfterFinished) && (!has(self.ttlAfterFinished) || duration(self.ttlAfterFinished) == duration(oldSelf.ttlAfterFinished))",message="ttlAfterFinished cannot be changed; create another run"
// +kubebuilder:validation:XValidation:rule="self.?cancel.orValue(false) || !oldSelf.?cancel.orValue(false)",message="cancel cannot be unset; create another run"
type HarnessRunSpec struct {
	RunTemplate `json:",inline"`

	// cancel ends the run. It cannot be unset.
	// +optional
	Cancel bool `json:"cancel,omitempty"`
}

// RunTemplate is what a run and the trigger that makes runs have in common.
type RunTemplate struct {
	// harnessRef names the agent.
	// +required
	HarnessRef LocalReference `json:"harnessRef"`
	// prompt is what the agent is told.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=262144
	// +required
	Prompt string `json:"prompt"`
	// session is a key. Runs of one Harness that have the same key share a conversation, and run in order. Without it,
	// a run has a conversation of its own.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Session string `json:"session,omitempty"`
	// outputSchema is a JSON Schema that the answer must fit. The answer is then in status.output.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	OutputSchema *runtime.RawExtension `json:"outputSchema,omitempty"`
	// approvals says what becomes of a call that needs approval. The default is Deny.
	// +optional
	Approvals Approvals `json:"approvals,omitempty"`
	// timeout is how long after its creation the run fails if it has not finished. The default is 24h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be above zero"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// ttlAfterFinished is how long a finished run is kept. By default it stays.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration"
	// +optional
	TTLAfterFinished *metav1.Duration `json:"ttlAfterFinished,omitempty"`
}

// Approvals says what becomes of a run's call that needs approval.
//
// +kubebuilder:validation:Enum=Deny;Wait
type Approvals string

const (
	// ApprovalsDeny makes the call a tool error at once.
	ApprovalsDeny Approvals = "Deny"
	// ApprovalsWait has the run wait for a person.
	ApprovalsWait Approvals = "Wait"
)

// RunPhase is how far a run has come.
//
// +kubebuilder:validation:Enum=Pending;Running;Waiting;Succeeded;Failed;Cancelled
type RunPhase string

// The phases of a run.
const (
	RunPending   RunPhase = "Pending"
	RunRunning   RunPhase = "Running"
	RunWaiting   RunPhase = "Waiting"
	RunSucceeded RunPhase = "Succeeded"
	RunFailed    RunPhase = "Failed"
	RunCancelled RunPhase = "Cancelled"
)

// Finished reports whether the phase is the run's last.
func (p RunPhase) Finished() bool { return p == RunSucceeded || p == RunFailed || p == RunCancelled }

// HarnessRunStatus is what the agent has said of a run.
type HarnessRunStatus struct {
	// observedGeneration is the generation of the spec that this status is about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// conditions has Complete and Failed, as a Job does, and Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// phase is how far the run has come.
	// +optional
	Phase RunPhase `json:"phase,omitempty"`
	// reason says in a word why it is in that phase.
	// +optional
	Reason string `json:"reason,omitempty"`
	// message says the same in a sentence. While the run waits, it names the tool and the command that approves it.
	// +optional
	Message string `json:"message,omitempty"`
	// sessionID is the session that has the run's turn. The id of that turn is the run's UID.
	// +optional
	SessionID string `json:"sessionID,omitempty"`
	// order places the run among those of its session that were created in the same second.
	// +optional
	Order string `json:"order,omitempty"`
	// startTime is when the agent was first seen to have the turn.
	// +optional
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// completionTime is when the run finished.
	// +optional
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// text is the agent's answer. It is cut at 16 KiB, and then says so.
	// +optional
	Text string `json:"text,omitempty"`
	// output is the answer as the JSON that fits outputSchema. One of more than 128 KiB fails the run.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Schemaless
	// +optional
	Output *runtime.RawExtension `json:"output,omitempty"`
	// refusedCalls counts the tool calls that were not allowed to run.
	// +optional
	RefusedCalls int32 `json:"refusedCalls,omitempty"`
	// usage is the tokens that the run took.
	// +optional
	Usage RunUsage `json:"usage,omitzero"`
}

// RunUsage counts the tokens of a run's model calls.
type RunUsage struct {
	// inputTokens were sent to the model.
	// +optional
	InputTokens int64 `json:"inputTokens,omitempty"`
	// outputTokens were written by it.
	// +optional
	OutputTokens int64 `json:"outputTokens,omitempty"`
}

// HarnessRunList is a list of runs.
//
// +kubebuilder:object:root=true
type HarnessRunList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []HarnessRun `json:"items"`
}
