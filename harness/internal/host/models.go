package host

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/limit"
)

const (
	defaultContextWindow = 128_000
	maxModelID           = 256
)

// Model is a handle on one model of a registered provider.
type Model struct {
	// ID is "provider/model".
	ID            string
	ContextWindow int
	// Price is nil for a model that has none.
	Price *plugin.Price

	name     string
	provider contribution[plugin.ModelProvider]
	registry *Registry
}

// Model finds the model with this id, which is split at its first slash.
func (r *Registry) Model(id string) (*Model, error) {
	providerID, name, _ := strings.Cut(id, "/")
	if name == "" || len(id) > maxModelID {
		return nil, api.CodeUnknownModel.Errorf(`a model is "provider/model", in at most %d characters`, maxModelID)
	}
	provider, ok := r.table.Load().providers[providerID]
	if !ok {
		return nil, api.CodeUnknownModel.Errorf("no active plugin has a model provider %q", providerID)
	}
	model := &Model{ID: id, ContextWindow: defaultContextWindow, name: name, provider: provider, registry: r}
	i := slices.IndexFunc(provider.value.Models, func(m plugin.Model) bool { return m.ID == name })
	switch {
	case i < 0 && !provider.value.AnyModel:
		return nil, api.CodeUnknownModel.Errorf("provider %q has no model %q", providerID, name)
	case i >= 0 && provider.value.Models[i].ContextWindow > 0:
		model.ContextWindow = provider.value.Models[i].ContextWindow
	}
	if i >= 0 {
		model.Price = provider.value.Models[i].Price
	}
	return model, nil
}

// TakesImages reports whether the model's provider passes images on.
func (m *Model) TakesImages() bool { return m.provider.value.TakesImages }

// ModelIDs returns the ids of the models that the providers list.
func (r *Registry) ModelIDs() []string {
	var ids []string
	for _, provider := range sortedValues(r.table.Load().providers) {
		for _, model := range provider.value.Models {
			ids = append(ids, provider.value.ID+"/"+model.ID)
		}
	}
	return ids
}

// Stream makes one model call. Its error is a [plugin.ModelError] or an [api.Error], and so is safe to show.
// If the provider ignores cancellation, emit may still be called after Stream has returned.
func (m *Model) Stream(
	ctx context.Context, request plugin.ModelRequest, emit func(plugin.Delta),
) (plugin.Reply, error) {
	request.Model = m.name
	credential, err := m.credential(ctx)
	if err != nil {
		return plugin.Reply{}, err
	}
	request.Credential = credential
	reply, err := invoke(ctx, m.provider.owner, func(ctx context.Context) (plugin.Reply, error) {
		return m.provider.value.Stream(ctx, request, emit)
	})
	if errors.Is(err, limit.ErrReplyTooLarge) {
		return plugin.Reply{}, api.CodeTooLarge.Errorf("%v", limit.ErrReplyTooLarge)
	}
	if err != nil {
		return plugin.Reply{}, userFacingModelError(ctx, err, m.provider.owner, "model provider")
	}
	return reply, nil
}

// credential is empty for a provider that has no auth provider.
func (m *Model) credential(ctx context.Context) (plugin.Secret, error) {
	auth, ok := m.registry.table.Load().authProviders[m.provider.value.ID]
	if !ok {
		return "", nil
	}
	store := credentialFile(filepath.Join(m.registry.base.DataDir, "credentials", auth.value.Provider+".json"))
	credential, err := invoke(ctx, auth.owner, func(ctx context.Context) (plugin.Secret, error) {
		return auth.value.Credential(ctx, store)
	})
	if err != nil {
		return "", userFacingModelError(ctx, err, auth.owner, "auth provider")
	}
	return credential, nil
}

// userFacingModelError passes on a [plugin.ModelError], which is meant to be read, and redacts any other error.
func userFacingModelError(ctx context.Context, err error, owner *instance, kind string) error {
	if modelErr, ok := errors.AsType[*plugin.ModelError](err); ok {
		return modelErr
	}
	return owner.redactedError(ctx, kind)
}

// redactedError replaces an error of the plugin, whose text must be neither shown nor logged. It logs which kind of
// contribution failed, unless the caller had cancelled.
func (in *instance) redactedError(ctx context.Context, kind string) error {
	if ctx.Err() == nil {
		in.log.Warn("a call into the plugin failed", "contribution", kind)
	}
	if in.id == "" {
		return api.CodePluginFailed.Errorf("the %s failed", kind)
	}
	return api.CodePluginFailed.Errorf(
		"the %s of plugin %q failed; the harness's log has what the plugin says of it", kind, in.id)
}
