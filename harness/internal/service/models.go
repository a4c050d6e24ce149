package service

import (
	"slices"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/spend"
)

// Models lists what a session may choose. A provider may accept more.
func (s *Service) Models() []api.Model {
	ids := s.Registry.ModelIDs()
	if !slices.Contains(ids, s.Model) {
		ids = slices.Insert(ids, 0, s.Model)
	}
	models := []api.Model{}
	for _, id := range ids {
		if model, err := s.choosableModel(id); err == nil {
			models = append(models, api.Model{ID: id, ContextWindow: model.ContextWindow, Default: id == s.Model})
		}
	}
	return models
}

// choosableModel returns a model that a session may choose.
func (s *Service) choosableModel(id string) (*host.Model, error) {
	model, err := s.Registry.Model(id)
	if err != nil {
		return nil, err
	}
	return model, spend.CheckPrice(s.Budgets, id, model.Price)
}
