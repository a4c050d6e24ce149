package revision

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/internal/origin"
)

const defaultDrainTimeout = 2 * time.Minute

// Inputs is a Harness with what it refers to. An object that does not exist is nil in its map.
type Inputs struct {
	Harness    *v1.Harness
	Sets       map[string]*v1.RuntimePluginSet
	Secrets    map[string]*corev1.Secret
	ConfigMaps map[string]*corev1.ConfigMap
	// Claims says which of the mounted claims exist.
	Claims       map[string]bool
	DefaultImage string
	// LastGood is nil when no revision has served yet.
	LastGood *Content
}

// Rendered is what the inputs give: content, or the problem that keeps them from it.
type Rendered struct {
	Content *Content
	Problem *problem.Problem
	// Sources says, by plugin id, where each config is or, for an optional plugin, why it cannot be had. It is not part
	// of the content, so that moving a config restarts nothing.
	Sources map[string]Source
}

// Source is where a plugin's config comes from.
type Source struct {
	Where   string
	Problem *problem.Problem
}

type renderer struct {
	Inputs
	content Content
	sources map[string]Source
}

// Render makes the wanted revision. The same inputs always give the same bytes.
func Render(in Inputs) Rendered {
	spec := in.Harness.Spec
	manifest := Manifest{
		Version: formatVersion, Image: cmp.Or(spec.Image, in.DefaultImage), DefaultImage: spec.Image == "",
		Ephemeral: spec.Ephemeral, DrainTimeout: defaultDrainTimeout, Pod: spec.Pod,
		RestartedAt:    in.Harness.Annotations[v1.RestartedAtAnnotation],
		ToolContainers: spec.ToolContainers, Mounts: spec.Mounts, Skills: spec.Skills,
	}
	r := renderer{Inputs: in, sources: map[string]Source{}}
	r.content = Content{data: map[string][]byte{}, Manifest: manifest}
	if spec.DrainTimeout != nil {
		r.content.DrainTimeout = spec.DrainTimeout.Duration
	}
	r.addHome(config.SettingsFile, config.SettingsFile, encode(settingsOf(spec)))
	if spec.Cloud != nil {
		r.content.CloudAudience = origin.Of(spec.Cloud.SiteURL)
		cloud := config.Cloud{Version: config.Version, SiteURL: spec.Cloud.SiteURL, TokenFile: CloudTokenFile}
		r.addHome(config.CloudFile, config.CloudFile, encode(cloud))
	}
	var found *problem.Problem
	for _, add := range []func() *problem.Problem{
		r.addPlugins, r.addAccess, r.addProject, r.addCABundle, r.checkMounts, r.addManifest,
	} {
		found = cmp.Or(found, add())
	}
	if found != nil {
		return Rendered{Problem: found, Sources: r.sources}
	}
	return Rendered{Content: &r.content, Sources: r.sources}
}

func settingsOf(spec v1.HarnessSpec) config.Settings {
	p := spec.Permissions
	return config.Settings{
		Version: config.Version, Model: spec.Model, Instructions: spec.Instructions, Audit: spec.Audit,
		Description: spec.Description, FallbackModels: spec.FallbackModels,
		Permissions: config.Permissions{
			Mode: config.Mode(p.Mode), Allow: texts(p.Allow), Ask: texts(p.Ask), Deny: texts(p.Deny),
		},
		Limits:    limitsOf(spec.Limits),
		Budgets:   budgetsOf(spec.Budgets),
		Access:    accessOf(spec.Access),
		SkillDirs: skillDirsOf(spec), Mounts: mountDirsOf(spec), ToolContainers: toolSocketsOf(spec),
	}
}

func budgetsOf(budgets []v1.Budget) (rendered []config.Budget) {
	for _, b := range budgets {
		budget := config.Budget{Period: config.Period(b.Period), USD: b.USD, Tokens: b.Tokens, Per: b.Per}
		rendered = append(rendered, budget)
	}
	return rendered
}

func texts[T ~string](list []T) (plain []string) {
	for _, entry := range list {
		plain = append(plain, string(entry))
	}
	return plain
}

// limitsOf leaves defaults to the harness. A limit that is not set is thus not written, and an image that does not know
// it still takes the file.
func limitsOf(limits v1.Limits) config.Limits {
	return config.Limits{
		MaxSteps:         int(limits.MaxSteps),
		MaxTokensPerTurn: limits.MaxTokensPerTurn,
		TurnTimeout:      durationOrZero(limits.TurnTimeout),
		ApprovalTimeout:  durationOrZero(limits.ApprovalTimeout),
		SessionTTL:       durationOrZero(limits.SessionTTL),
	}
}

func durationOrZero(duration *metav1.Duration) config.Duration {
	if duration == nil {
		return 0
	}
	return config.Duration(duration.Duration)
}

func (r *renderer) addHome(key, path string, data []byte) {
	r.content.data[key] = data
	r.content.HomeFiles = append(r.content.HomeFiles, corev1.KeyToPath{Key: key, Path: path})
}

// addManifest comes last, and checks the size of the whole.
func (r *renderer) addManifest() *problem.Problem {
	r.content.data[manifestKey] = encode(r.content.Manifest)
	size := 0
	for _, data := range r.content.data {
		size += len(data)
	}
	if size > maxSize {
		return problem.Stalling(v1.ReasonRevisionTooLarge,
			"the instructions, plugin configs, project files and CA bundle exceed 1 MiB together; make them smaller")
	}
	return nil
}
