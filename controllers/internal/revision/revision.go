// Package revision turns a Harness and what it refers to into one immutable Secret that holds all that a pod is made
// from. The last good config thus survives a broken or deleted source, and since revisions are compared by their bytes,
// no hash of a secret is ever published.
package revision

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

const (
	// SecretType marks a Secret as a revision.
	SecretType corev1.SecretType = "oharness.dev/revision" //nolint:gosec // It is the name of a type.
	// CloudTokenFile is where a pod has its login for the gateway.
	CloudTokenFile = "/var/run/oharness/cloud/token" //nolint:gosec // It is a path.
	// CAKey holds the CA bundle.
	CAKey = "ca.crt"

	formatVersion = 1
	manifestKey   = "revision.json"
	// maxSize is what a Secret holds.
	maxSize = 1 << 20
)

// Manifest is the part of a revision that is not a file of the pod.
type Manifest struct {
	Version int    `json:"version"`
	Image   string `json:"image"`
	// DefaultImage says that Image came from the operator, not from the Harness.
	DefaultImage bool           `json:"defaultImage,omitempty"`
	Ephemeral    bool           `json:"ephemeral,omitempty"`
	DrainTimeout time.Duration  `json:"drainTimeout"`
	RestartedAt  string         `json:"restartedAt,omitempty"`
	Pod          v1.PodSettings `json:"pod,omitzero"`
	// CloudAudience is that of the pod's token for the gateway, if it gets one.
	CloudAudience string `json:"cloudAudience,omitempty"`
	// KeysSecret is the Secret of the named keys, if the pod mounts one.
	KeysSecret string `json:"keysSecret,omitempty"`
	// Sandbox says that the plugin shell uses the Harness's sandbox, and GitSecrets are the Secrets that it reads.
	Sandbox    bool     `json:"sandbox,omitempty"`
	GitSecrets []string `json:"gitSecrets,omitempty"`
	// An operator that does not know these leaves them out of a pod, which then has less and never more.
	ToolContainers []v1.ToolContainer `json:"toolContainers,omitempty"`
	Mounts         []v1.Mount         `json:"mounts,omitempty"`
	Skills         []v1.SkillSource   `json:"skills,omitempty"`
	// HomeFiles and ProjectFiles map the revision's keys to paths in the two directories.
	HomeFiles    []corev1.KeyToPath `json:"home"`
	ProjectFiles []corev1.KeyToPath `json:"project,omitempty"`
	Plugins      []Plugin           `json:"plugins,omitempty"`
}

// Plugin is what the operator needs to know of an entry.
type Plugin struct {
	ID string `json:"id"`
	// Configured says that the revision holds a config for the plugin.
	Configured bool `json:"configured,omitempty"`
}

// Content is what a revision holds.
type Content struct {
	Manifest
	data map[string][]byte
}

// Equal reports whether a pod of the one would be the same as a pod of the other.
func (c *Content) Equal(other *Content) bool { return maps.EqualFunc(c.data, other.data, bytes.Equal) }

// IsUpgradeOf reports whether the two differ in the operator's default image, and in nothing else.
func (c *Content) IsUpgradeOf(old *Content) bool {
	same := Content{Manifest: c.Manifest, data: maps.Clone(c.data)}
	same.Image = old.Image
	same.data[manifestKey] = encode(same.Manifest)
	return c.DefaultImage && c.Image != old.Image && same.Equal(old)
}

func (c *Content) configures(id string) bool {
	return c != nil && slices.Contains(c.Plugins, Plugin{ID: id, Configured: true})
}

// Secret returns the revision to store. Its name has a piece of the Harness's UID because kubelets cache immutable
// Secrets by name, and a new Harness of an old name counts from one again.
func (c *Content) Secret(harness *v1.Harness, number int64) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprintf("%s-%.8s-%d", harness.ObjectName(), harness.UID, number), Namespace: harness.Namespace,
			Labels: map[string]string{v1.RevisionLabel: strconv.FormatInt(number, 10)},
		},
		Type: SecretType, Immutable: new(true), Data: c.data,
	}
}

// Stored is a revision in the cluster.
type Stored struct {
	Content
	Number int64
	Secret *corev1.Secret
}

// Open reads a stored revision. It reports false for any other Secret.
func Open(secret *corev1.Secret) (*Stored, bool) {
	stored := &Stored{Content: Content{data: secret.Data}, Number: NumberOf(secret), Secret: secret}
	err := json.Unmarshal(secret.Data[manifestKey], &stored.Manifest)
	return stored, err == nil && secret.Type == SecretType && stored.Number > 0
}

// NumberOf returns the number of a revision or of a pod's revision, or zero.
func NumberOf(object metav1.Object) int64 {
	number, _ := strconv.ParseInt(object.GetLabels()[v1.RevisionLabel], 10, 64)
	return number
}

func encode[T any](value T) []byte {
	data, _ := json.Marshal(value) // These types have nothing that fails to encode.
	return data
}
