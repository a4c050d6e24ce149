package revision

import (
	"cmp"
	"crypto/x509"
	"maps"
	"path"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/origin"
)

const defaultDrainTimeout = 2 * time.Minute

// Inputs is a Harness with what it refers to. An object that does not exist is nil in its map.
type Inputs struct {
	Harness      *v1.Harness
	Sets         map[string]*v1.RuntimePluginSet
	Secrets      map[string]*corev1.Secret
	ConfigMaps   map[string]*corev1.ConfigMap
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
	r := renderer{Inputs: in, sources: map[string]Source{}, content: Content{data: map[string][]byte{}, Manifest: Manifest{
		Version: formatVersion, Image: cmp.Or(spec.Image, in.DefaultImage), DefaultImage: spec.Image == "",
		Ephemeral: spec.Ephemeral, DrainTimeout: defaultDrainTimeout, Pod: spec.Pod,
		RestartedAt: in.Harness.Annotations[v1.RestartedAtAnnotation],
	}}}
	if spec.DrainTimeout != nil {
		r.content.DrainTimeout = spec.DrainTimeout.Duration
	}
	r.addHome(config.SettingsFile, config.SettingsFile, encode(settingsOf(spec)))
	if spec.Cloud != nil {
		r.content.CloudAudience = origin.Of(spec.Cloud.SiteURL)
		r.addHome(config.CloudFile, config.CloudFile, encode(config.Cloud{Version: config.Version, SiteURL: spec.Cloud.SiteURL, TokenFile: CloudTokenFile}))
	}
	if found := cmp.Or(r.addPlugins(), r.addProject(), r.addCABundle(), r.seal()); found != nil {
		return Rendered{Problem: found, Sources: r.sources}
	}
	return Rendered{Content: &r.content, Sources: r.sources}
}

func settingsOf(spec v1.HarnessSpec) config.Settings {
	rules := func(list []v1.PermissionRule) (texts []string) {
		for _, rule := range list {
			texts = append(texts, string(rule))
		}
		return texts
	}
	p := spec.Permissions
	settings := config.Settings{
		Version: config.Version, Model: spec.Model, Instructions: spec.Instructions, Audit: spec.Audit,
		Permissions: config.Permissions{Mode: config.Mode(p.Mode), Allow: rules(p.Allow), Ask: rules(p.Ask), Deny: rules(p.Deny)},
		Limits:      config.Limits{MaxSteps: int(spec.Limits.MaxSteps), MaxTokensPerTurn: spec.Limits.MaxTokensPerTurn},
	}
	if timeout := spec.Limits.TurnTimeout; timeout != nil {
		settings.Limits.TurnTimeout = config.Duration(timeout.Duration)
	}
	return settings
}

func (r *renderer) addHome(key, path string, data []byte) {
	r.content.data[key] = data
	r.content.Home = append(r.content.Home, corev1.KeyToPath{Key: key, Path: path})
}

func (r *renderer) addPlugins() *problem.Problem {
	file := config.Plugins{Version: config.Version, RuntimePlugins: []config.PluginEntry{}}
	listedIn := map[string]string{}
	for _, ref := range r.Harness.Spec.PluginSetRefs {
		set := r.Sets[ref.Name]
		if set == nil {
			return problem.Waiting(v1.ReasonPluginSetNotFound, "RuntimePluginSet %q does not exist; create it, or remove it from pluginSetRefs", ref.Name)
		}
		for _, listed := range set.Spec.Plugins {
			if other, twice := listedIn[listed.ID]; twice {
				return problem.Stalling(v1.ReasonDuplicatePlugin, "plugin %q is in both RuntimePluginSet %q and %q; keep it in one", listed.ID, other, ref.Name)
			}
			listedIn[listed.ID] = ref.Name
			entry, found := r.entryOf(listed)
			if found != nil {
				return found
			}
			file.RuntimePlugins = append(file.RuntimePlugins, entry)
			r.content.Plugins = append(r.content.Plugins, Plugin{ID: entry.ID, Configured: entry.Config != nil})
		}
	}
	r.addHome(config.PluginsFile, config.PluginsFile, encode(file))
	return nil
}

// entryOf spells out no default, so that writing "enabled: true" restarts nothing.
func (r *renderer) entryOf(listed v1.RuntimePlugin) (config.PluginEntry, *problem.Problem) {
	entry := config.PluginEntry{ID: listed.ID, Module: listed.Module}
	if listed.Required != nil && !*listed.Required {
		entry.Required = listed.Required
	}
	if listed.Enabled != nil && !*listed.Enabled {
		entry.Enabled = listed.Enabled
	}
	if !NeedsSecret(listed) {
		return entry, nil
	}
	var source Source
	entry.Config, source.Where, source.Problem = Config(listed, r.Secrets[listed.ConfigSecretRef.Name])
	r.sources[entry.ID] = source
	if source.Problem == nil {
		return entry, nil
	}
	// A config that has vanished may be on its way back, as in a delete and create. An optional plugin that works is not
	// given up for that.
	if vanished := !source.Problem.Stalled && r.LastGood.configures(entry.ID); entry.IsRequired() || vanished {
		return entry, source.Problem
	}
	entry.ConfigUnavailable = true
	return entry, nil
}

// NeedsSecret reports whether the entry's Secret is read.
func NeedsSecret(entry v1.RuntimePlugin) bool {
	return entry.ConfigSecretRef != nil && (entry.Enabled == nil || *entry.Enabled)
}

func (r *renderer) addProject() *problem.Problem {
	project := r.Harness.Spec.Project
	if project == nil {
		return nil
	}
	name := project.ConfigMapRef.Name
	files, found := r.filesOf("project", name)
	if found != nil {
		return found
	}
	keyAt := map[string]string{}
	for _, item := range project.Items {
		keyAt[item.Path] = item.Key
	}
	if len(project.Items) == 0 {
		for key := range files {
			keyAt[key] = key
		}
	}
	for i, file := range slices.Sorted(maps.Keys(keyAt)) {
		data, ok := files[keyAt[file]]
		if !ok {
			return keyNotFound("project", name, keyAt[file])
		}
		for dir := path.Dir(file); dir != path.Dir(dir); dir = path.Dir(dir) {
			if keyAt[dir] != "" {
				return problem.Stalling(v1.ReasonProjectInvalid, "project.items has %q both as a file and as a directory; change one path", dir)
			}
		}
		key := "project." + strconv.Itoa(i)
		r.content.data[key] = data
		r.content.Project = append(r.content.Project, corev1.KeyToPath{Key: key, Path: file})
	}
	return nil
}

func (r *renderer) addCABundle() *problem.Problem {
	ref := r.Harness.Spec.CABundleRef
	if ref == nil {
		return nil
	}
	files, found := r.filesOf("caBundleRef", ref.Name)
	if found != nil {
		return found
	}
	key := cmp.Or(ref.Key, CAKey)
	bundle, ok := files[key]
	if !ok {
		return keyNotFound("caBundleRef", ref.Name, key)
	}
	if bundle = document.Text(bundle); !x509.NewCertPool().AppendCertsFromPEM(bundle) {
		return problem.Stalling(v1.ReasonCABundleInvalid, "key %q of ConfigMap %q holds no PEM certificate; mend it", key, ref.Name)
	}
	r.addHome(CAKey, "certs/"+CAKey, bundle)
	return nil
}

func (r *renderer) filesOf(field, name string) (map[string][]byte, *problem.Problem) {
	configMap := r.ConfigMaps[name]
	if configMap == nil {
		return nil, problem.Waiting(v1.ReasonConfigMapNotFound, "%s needs ConfigMap %q, which does not exist; create it", field, name)
	}
	files := map[string][]byte{}
	maps.Copy(files, configMap.BinaryData)
	for key, text := range configMap.Data {
		files[key] = []byte(text)
	}
	return files, nil
}

func keyNotFound(field, name, key string) *problem.Problem {
	return problem.Waiting(v1.ReasonKeyNotFound, "%s needs key %q of ConfigMap %q, which has no such key; add it", field, key, name)
}

func (r *renderer) seal() *problem.Problem {
	r.content.data[manifestKey] = encode(r.content.Manifest)
	size := 0
	for _, data := range r.content.data {
		size += len(data)
	}
	if size > maxSize {
		return problem.Stalling(v1.ReasonRevisionTooLarge, "the instructions, plugin configs, project files and CA bundle exceed 1 MiB together; make them smaller")
	}
	return nil
}
