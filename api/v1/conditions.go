package v1

// Condition types.
const (
	// ConditionReady is true when the wanted revision of a Harness serves with every required plugin active, and when
	// the Secrets of a RuntimePluginSet resolve.
	ConditionReady = "Ready"
	// ConditionAvailable is true when some revision serves.
	ConditionAvailable = "Available"
	// ConditionReconciling is true while the operator works towards the spec, or waits for something that it names.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is true when the spec cannot be carried out as it is.
	ConditionStalled = "Stalled"
	// ConditionDegraded is true when a Harness serves, but has warnings, an optional plugin failed, its sandbox or a
	// tool container is down, or its project tried to set plugins.
	ConditionDegraded = "Degraded"
	// ConditionSandboxReady is true when the sandbox that the spec describes takes commands. A Harness without a
	// sandbox lacks it.
	ConditionSandboxReady = "SandboxReady"
	// ConditionModelReady is true when the latest call of the serving pod's model succeeded or, before the first, when
	// the provider knows the key and the model. It does not affect Ready, and is absent while no pod reports on it.
	ConditionModelReady = "ModelReady"
	// PluginConditionPrefix, followed by an id, is the type of the condition that is true when that plugin is active.
	PluginConditionPrefix = "plugin.oharness.dev/"
)

// Reasons of a plugin's condition. When a required plugin is why a Harness is not ready, Ready has its reason too.
const (
	ReasonActive          = "Active"
	ReasonDisabled        = "Disabled"
	ReasonNotFound        = "NotFound"
	ReasonIncompatibleAPI = "IncompatibleAPI"
	ReasonConfigInvalid   = "ConfigInvalid"
	ReasonConflict        = "Conflict"
	ReasonSetupFailed     = "SetupFailed"
	ReasonStartFailed     = "StartFailed"
	ReasonExited          = "Exited"
	ReasonNotExecutable   = "NotExecutable"
	ReasonUnresponsive    = "Unresponsive"
	ReasonProtocolError   = "ProtocolError"
	ReasonStopped         = "Stopped"
)

// Reasons for which nothing needs doing.
const (
	ReasonServing   = "Serving"
	ReasonSuspended = "Suspended"
	ReasonResolved  = "Resolved"
	// ReasonAsExpected goes with Reconciling, Stalled and Degraded when they are false.
	ReasonAsExpected = "AsExpected"
)

// Reasons for which a Harness is reconciling.
const (
	ReasonPluginSetNotFound = "PluginSetNotFound"
	ReasonSecretNotFound    = "SecretNotFound"
	ReasonConfigMapNotFound = "ConfigMapNotFound"
	ReasonKeyNotFound       = "KeyNotFound"
	ReasonUpgradeQueued     = "UpgradeQueued"
	ReasonChecking          = "Checking"
	ReasonDraining          = "Draining"
	ReasonStarting          = "Starting"
	ReasonClaimNotFound     = "ClaimNotFound"
	ReasonClaimPending      = "ClaimPending"
	ReasonUnschedulable     = "Unschedulable"
	ReasonReportUnavailable = "ReportUnavailable"
)

// Reasons for which a Harness is stalled, beside those of a plugin.
const (
	ReasonDuplicatePlugin      = "DuplicatePlugin"
	ReasonRevisionTooLarge     = "RevisionTooLarge"
	ReasonCABundleInvalid      = "CABundleInvalid"
	ReasonKeysSecretImmutable  = "KeysSecretImmutable"
	ReasonProjectInvalid       = "ProjectInvalid"
	ReasonMountInvalid         = "MountInvalid"
	ReasonCopyFailed           = "CopyFailed"
	ReasonSkillsInvalid        = "SkillsInvalid"
	ReasonSettingsInvalid      = "SettingsInvalid"
	ReasonUnpricedModel        = "UnpricedModel"
	ReasonUnknownModel         = "UnknownModel"
	ReasonImagePullFailed      = "ImagePullFailed"
	ReasonPodRefused           = "PodRefused"
	ReasonPodFailed            = "PodFailed"
	ReasonPodStuck             = "PodStuck"
	ReasonStartTimeout         = "StartTimeout"
	ReasonDataLocked           = "DataLocked"
	ReasonStorageFailed        = "StorageFailed"
	ReasonStorageChangeRefused = "StorageChangeRefused"
	ReasonResizeFailed         = "ResizeFailed"
	ReasonClaimDeleted         = "ClaimDeleted"
	ReasonNameTaken            = "NameTaken"
	ReasonObjectRefused        = "ObjectRefused"
)

// Reasons of ModelReady, beside Checking. ModelKeyRefused, ModelNotFound and ModelUnreachable also stall a change.
const (
	ReasonModelAvailable   = "ModelAvailable"
	ReasonFallbackNotReady = "FallbackNotReady"
	ReasonModelUnverified  = "ModelUnverified"
	ReasonModelUnreachable = "ModelUnreachable"
	ReasonModelKeyRefused  = "ModelKeyRefused"
	ReasonModelKeyMissing  = "ModelKeyMissing"
	ReasonModelNotFound    = "ModelNotFound"
	ReasonModelOutOfQuota  = "ModelOutOfQuota"
	ReasonModelUnavailable = "ModelUnavailable"
)

// Reasons of a HarnessTrigger, beside Suspended, SecretNotFound, KeyNotFound and SchemaInvalid. It is ready for the
// first three.
const (
	ReasonScheduled         = "Scheduled"
	ReasonRunStillActive    = "RunStillActive"
	ReasonListening         = "Listening"
	ReasonCronInvalid       = "CronInvalid"
	ReasonTimeZoneUnknown   = "TimeZoneUnknown"
	ReasonExpressionInvalid = "ExpressionInvalid"
	ReasonTokenInvalid      = "TokenInvalid"
	ReasonReceiverOff       = "ReceiverOff"
	ReasonRunNotCreated     = "RunNotCreated"
)

// Reasons for which a Harness is degraded.
const (
	ReasonOptionalPluginFailed = "OptionalPluginFailed"
	ReasonProjectSetsPlugins   = "ProjectSetsPlugins"
	ReasonSandboxNotReady      = "SandboxNotReady"
	// ReasonToolContainerFailed also stalls a Harness whose tool container does not start.
	ReasonToolContainerFailed = "ToolContainerFailed"
)

// Further reasons for which a sandbox is not ready, or a container beside the harness does not start.
const (
	ReasonNoShell           = "NoShell"
	ReasonWrongArchitecture = "WrongArchitecture"
	ReasonOutOfMemory       = "OutOfMemory"
	ReasonEvicted           = "Evicted"
)

// Reasons of warnings. A Harness is degraded for that of its first.
const (
	ReasonStorageDamaged     = "StorageDamaged"
	ReasonStorageLow         = "StorageLow"
	ReasonBudgetSpent        = "BudgetSpent"
	ReasonRuleMatchesNoTool  = "RuleMatchesNoTool"
	ReasonRuleNeedsSubject   = "RuleNeedsSubject"
	ReasonServerUnavailable  = "ServerUnavailable"
	ReasonIssuerUnavailable  = "IssuerUnavailable"
	ReasonKeyUnusable        = "KeyUnusable"
	ReasonKeysSecretNotFound = "KeysSecretNotFound"
	ReasonToolLeftOut        = "ToolLeftOut"
	ReasonSkillSkipped       = "SkillSkipped"
	ReasonBundleSkipped      = "BundleSkipped"
)
