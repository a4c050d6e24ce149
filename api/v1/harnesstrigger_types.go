package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HarnessTrigger makes HarnessRuns, on a schedule or for the deliveries of a webhook.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=htrig
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9][-a-z0-9]{0,47}$')",message="the name must have at most 48 characters, and no dot"
// +kubebuilder:printcolumn:name="Harness",type=string,JSONPath=`.spec.run.harnessRef.name`
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=`.spec.schedule.cron`
// +kubebuilder:printcolumn:name="Webhook",type=string,JSONPath=`.spec.webhook.type`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Active",type=integer,JSONPath=`.status.activeRuns`
// +kubebuilder:printcolumn:name="Last Run",type=date,JSONPath=`.status.lastRunTime`
// +kubebuilder:printcolumn:name="Next",type=string,JSONPath=`.status.nextScheduleTime`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type HarnessTrigger struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec says when to make a run, and which.
	// +required
	Spec HarnessTriggerSpec `json:"spec"`
	// status says whether the trigger can fire, and remembers what it has fired for.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status HarnessTriggerStatus `json:"status,omitzero"`
}

// HarnessTriggerSpec has a schedule or a webhook, and the run that it makes.
//
// +kubebuilder:validation:XValidation:rule="has(self.schedule) != has(self.webhook)",message="set exactly one of schedule and webhook"
// +kubebuilder:validation:XValidation:rule="!has(self.webhook) || size(self.run.prompt) <= 131072",message="a webhook's run.prompt has at most 131072 characters, which leaves room for the data"
type HarnessTriggerSpec struct {
	// schedule makes a run at set times.
	// +optional
	Schedule *TriggerSchedule `json:"schedule,omitempty"`
	// webhook makes a run for each delivery to POST /hooks/NAMESPACE/NAME of the operator.
	// +optional
	Webhook *TriggerWebhook `json:"webhook,omitempty"`
	// run is the spec of the runs. Its ttlAfterFinished is not copied to them: the trigger deletes them itself, once it
	// has noted what they were made for.
	// +required
	Run RunTemplate `json:"run"`
	// historyLimit is how many finished runs are kept. The default is 20.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	HistoryLimit *int32 `json:"historyLimit,omitempty"`
	// suspend stops new runs, and leaves those that exist alone. A webhook then answers 503.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// TriggerSchedule says at which times a run is made. Of several times that have passed, only the latest gets one.
type TriggerSchedule struct {
	// cron has five fields as in a CronJob, such as "0 6 * * 1-5", or is a word such as "@daily".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="!self.contains('TZ=')",message="name the zone in timeZone"
	// +required
	Cron string `json:"cron"`
	// timeZone is an IANA name, such as "Europe/Berlin". The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
	// concurrencyPolicy says what happens at a time when an earlier run has not finished. The default is Allow.
	// +optional
	ConcurrencyPolicy ConcurrencyPolicy `json:"concurrencyPolicy,omitempty"`
	// startingDeadline is how late a run may be made. By default it is never too late.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]+)?(ms|s|m|h))+$`
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('10s')",message="must be at least 10s"
	// +optional
	StartingDeadline *metav1.Duration `json:"startingDeadline,omitempty"`
}

// ConcurrencyPolicy says what a schedule does while one of its runs has not finished.
//
// +kubebuilder:validation:Enum=Allow;Forbid;Replace
type ConcurrencyPolicy string

const (
	// ConcurrencyAllow makes the new run beside it.
	ConcurrencyAllow ConcurrencyPolicy = "Allow"
	// ConcurrencyForbid makes the new run when it has finished.
	ConcurrencyForbid ConcurrencyPolicy = "Forbid"
	// ConcurrencyReplace cancels it, and makes the new run.
	ConcurrencyReplace ConcurrencyPolicy = "Replace"
)

// TriggerWebhook says whose deliveries make a run. Its expressions are CEL over body, the delivery's JSON, and headers,
// whose names are in lower case.
type TriggerWebhook struct {
	// type says how a sender proves that it has the secret.
	// +required
	Type WebhookType `json:"type"`
	// secretRef names a Secret with the key "token".
	// +required
	SecretRef LocalReference `json:"secretRef"`
	// when is an expression that is true for the deliveries that make a run. By default all do.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	When string `json:"when,omitempty"`
	// data is an expression whose value follows the prompt as JSON, marked as data. The default is the body.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Data string `json:"data,omitempty"`
	// session is an expression for a string that takes the place of run.session, unless it is empty.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Session string `json:"session,omitempty"`
	// maxActiveRuns is how many runs may be unfinished. Beyond that the sender gets 503. The default is 20.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	MaxActiveRuns int32 `json:"maxActiveRuns,omitempty"`
}

// WebhookType is a way to verify a delivery.
//
// +kubebuilder:validation:Enum=github;gitlab;bearer;standard
type WebhookType string

const (
	// WebhookGitHub checks the signature in X-Hub-Signature-256.
	WebhookGitHub WebhookType = "github"
	// WebhookGitLab checks the token in X-Gitlab-Token.
	WebhookGitLab WebhookType = "gitlab"
	// WebhookBearer checks the token in Authorization, as Alertmanager sends it.
	WebhookBearer WebhookType = "bearer"
	// WebhookStandard checks the signature and the time of Standard Webhooks.
	WebhookStandard WebhookType = "standard"
)

// HarnessTriggerStatus is what the operator has found and done.
type HarnessTriggerStatus struct {
	// observedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// conditions has Ready, which is true when the trigger can fire, and Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// activeRuns is how many of its runs have not finished.
	// +optional
	ActiveRuns int32 `json:"activeRuns"`
	// lastRunName names its newest run, which may have been deleted since.
	// +optional
	LastRunName string `json:"lastRunName,omitempty"`
	// lastRunTime is when that run was made.
	// +optional
	LastRunTime *metav1.Time `json:"lastRunTime,omitempty"`
	// lastScheduleTime is the latest scheduled time that got a run.
	// +optional
	LastScheduleTime *metav1.Time `json:"lastScheduleTime,omitempty"`
	// lastMissedTime is the latest scheduled time that was given up, because its startingDeadline had passed.
	// +optional
	LastMissedTime *metav1.Time `json:"lastMissedTime,omitempty"`
	// nextScheduleTime is the next scheduled time.
	// +optional
	NextScheduleTime *metav1.Time `json:"nextScheduleTime,omitempty"`
	// webhookPath is where the operator takes deliveries.
	// +optional
	WebhookPath string `json:"webhookPath,omitempty"`
	// admittedDeliveries are those whose run is being made. They count against maxActiveRuns in every replica.
	// +listType=atomic
	// +optional
	AdmittedDeliveries []TriggerDelivery `json:"admittedDeliveries,omitempty"`
	// pastDeliveries are recent ones whose run the trigger has deleted. A repeat of one makes no run.
	// +listType=atomic
	// +optional
	PastDeliveries []TriggerDelivery `json:"pastDeliveries,omitempty"`
}

// TriggerDelivery is a delivery of a webhook.
type TriggerDelivery struct {
	// run is the name of its run.
	// +required
	Run string `json:"run"`
	// time is when it came.
	// +required
	Time metav1.Time `json:"time"`
}

// HarnessTriggerList is a list of triggers.
//
// +kubebuilder:object:root=true
type HarnessTriggerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []HarnessTrigger `json:"items"`
}
