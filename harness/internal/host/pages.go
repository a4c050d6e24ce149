package host

import (
	"context"
	"errors"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// Pages lists the pages, without their views.
func (r *Registry) Pages() []api.Page {
	pages := []api.Page{}
	for _, page := range sortedValues(r.table.Load().pages) {
		pages = append(pages, describePage(page))
	}
	return pages
}

func describePage(page contribution[plugin.Page]) api.Page {
	return api.Page{ID: page.value.ID, Title: page.value.Title, Plugin: page.owner.id}
}

// ReadPage returns a page with its view.
func (r *Registry) ReadPage(ctx context.Context, id string) (api.Page, error) {
	page, ok := r.table.Load().pages[id]
	if !ok {
		return api.Page{}, api.CodeNotFound.Errorf("no active plugin has that page")
	}
	view, err := invoke(ctx, page.owner, page.value.Read)
	if err != nil {
		return api.Page{}, page.owner.redactedError(ctx, "page")
	}
	if view.Sections == nil {
		view.Sections = []plugin.PageSection{}
	}
	described := describePage(page)
	described.View = &view
	return described, nil
}

// ActOnPage submits a form, and returns the page as it is afterwards.
func (r *Registry) ActOnPage(ctx context.Context, id string, action api.PageAction) (api.Page, error) {
	page, ok := r.table.Load().pages[id]
	if !ok || page.value.Act == nil {
		return api.Page{}, api.CodeNotFound.Errorf("no active plugin has a page of that id that takes actions")
	}
	err := invokeVoid(ctx, page.owner, func(ctx context.Context) error {
		return page.value.Act(ctx, plugin.PageAction{Name: action.Action, Values: action.Values})
	})
	if refusal, ok := errors.AsType[*plugin.InputError](err); ok {
		return api.Page{}, api.CodeInvalidRequest.Errorf("%s", refusal.Message)
	}
	if err != nil {
		return api.Page{}, page.owner.redactedError(ctx, "page")
	}
	return r.ReadPage(ctx, id)
}
