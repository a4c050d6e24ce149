package v1

const (
	// HarnessLabel is on every object that belongs to a Harness, with its name as the value. On the pod of its sandbox
	// the value is "NAME.sandbox", so that no policy that selects the agent applies to it.
	HarnessLabel = "oharness.dev/harness"
	// RevisionLabel is on a revision and on the pods that are made from it, with its number as the value.
	RevisionLabel = "oharness.dev/revision"
	// RestartedAtAnnotation on a Harness rolls its pod, and retries a failed revision, whenever its value changes.
	RestartedAtAnnotation = "oharness.dev/restartedAt"

	// ContainerName is the container that runs the harness.
	ContainerName = "harness"
	// SandboxContainerName is the container that runs a sandbox's commands.
	SandboxContainerName = "sandbox"
	// TokenKey is the key of the API token in its Secret.
	TokenKey = "token"
	// LogKey is the key of a failed pod's log in its Secret.
	LogKey = "log"
	// APIPort serves the session API and the web chat, to holders of the token.
	APIPort = 8080
	// StatusPort serves probes, the plugin report and metrics, to anyone.
	StatusPort = 8081
	// SandboxPort is where a sandbox takes commands from its harness.
	SandboxPort = 8090
)

// ObjectName returns the name of the Harness's pod, Service, ServiceAccount, claim, NetworkPolicy and token Secret.
func (h *Harness) ObjectName() string { return h.Name + "-harness" }

// CheckPodName returns the name of the pod that checks a revision before it is rolled out.
func (h *Harness) CheckPodName() string { return h.ObjectName() + "-check" }

// LogSecretName returns the name of the Secret that keeps the end of a failed pod's log after a rollback.
func (h *Harness) LogSecretName() string { return h.ObjectName() + "-log" }

// SandboxName returns the name of the sandbox's pod, Service, ServiceAccount, claim, NetworkPolicy and token Secret.
func (h *Harness) SandboxName() string { return h.Name + "-sandbox" }
