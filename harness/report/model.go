package report

// Model is what is known of the configured model, or of a fallback.
type Model struct {
	// ID is "provider/model".
	ID    string     `json:"id"`
	State ModelState `json:"state"`
	// Plugin is the id of the plugin that has the provider, and KeyField the field of its config that holds the key.
	Plugin   string `json:"plugin,omitempty"`
	KeyField string `json:"keyField,omitempty"`
}

// ModelState is the outcome of a model's latest calls or, before the first, what its provider said when it was asked.
type ModelState string

// The states of a model.
const (
	ModelReady ModelState = "Ready"
	// ModelChecking means that the provider has yet to answer, ModelUnreachable that it gave no answer, and
	// ModelUnverified that it cannot tell.
	ModelChecking    ModelState = "Checking"
	ModelUnreachable ModelState = "Unreachable"
	ModelUnverified  ModelState = "Unverified"
	ModelKeyRefused  ModelState = "KeyRefused"
	ModelKeyMissing  ModelState = "KeyMissing"
	ModelNotFound    ModelState = "NotFound"
	// Only real calls give these two.
	ModelOutOfQuota  ModelState = "OutOfQuota"
	ModelUnavailable ModelState = "Unavailable"
)

// Refused reports whether the provider has said a definite no to the key or the model.
func (m Model) Refused() bool { return m.State == ModelKeyRefused || m.State == ModelNotFound }

func (m Model) urgency() int {
	if m.Refused() {
		return 1
	}
	return 0
}
