package agent

import (
	"context"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	maxTitle = 200
	// defaultPage and maxPage are the sizes of a page of a list.
	defaultPage = 100
	maxPage     = 500
)

// CreateSession starts a conversation.
func (e *Engine) CreateSession(ctx context.Context, settings api.SessionSettings) (api.Session, error) {
	if err := e.checkSettings(settings); err != nil {
		return api.Session{}, err
	}
	session, err := e.Store.CreateSession(ctx, newID("ses"), settings)
	if err == nil {
		e.Registry.SessionStart(context.WithoutCancel(ctx), plugin.SessionStart{SessionID: session.ID})
	}
	return e.withBusyFlag(session, err)
}

// UpdateSession changes a session's settings. Turning plan mode on also holds for the turn that is running.
func (e *Engine) UpdateSession(ctx context.Context, id string, settings api.SessionSettings) (api.Session, error) {
	if err := e.checkSettings(settings); err != nil {
		return api.Session{}, err
	}
	session, err := e.Store.UpdateSession(ctx, id, settings)
	if run := e.runOf(id); run != nil && session.PlanMode {
		run.plan.Store(true)
	}
	return e.withBusyFlag(session, err)
}

func (e *Engine) checkSettings(settings api.SessionSettings) error {
	if settings.Title != nil && utf8.RuneCountInString(*settings.Title) > maxTitle {
		return api.CodeInvalidRequest.Errorf("a title has at most %d characters", maxTitle)
	}
	if settings.Model == nil || *settings.Model == "" {
		return nil
	}
	_, err := e.Registry.Model(*settings.Model)
	return err
}

// Session returns one session.
func (e *Engine) Session(ctx context.Context, id string) (api.Session, error) {
	return e.withBusyFlag(e.Store.Session(ctx, id))
}

func (e *Engine) withBusyFlag(session store.Session, err error) (api.Session, error) {
	if err != nil {
		return api.Session{}, err
	}
	session.Busy = e.runOf(session.ID) != nil
	return session.Session, nil
}

// Sessions returns a page of sessions, newest first.
func (e *Engine) Sessions(ctx context.Context, cursor string, limit int) (api.List[api.Session], error) {
	list := api.List[api.Session]{Items: []api.Session{}}
	limit, err := pageSize(limit)
	if err != nil {
		return list, err
	}
	before := int64(math.MaxInt64)
	if cursor != "" {
		before, err = strconv.ParseInt(cursor, 10, 64)
		if err != nil {
			return list, api.CodeInvalidRequest.Errorf(`the cursor must be the "next" of an earlier page`)
		}
	}
	sessions, err := e.Store.Sessions(ctx, before, limit+1)
	if len(sessions) > limit {
		sessions = sessions[:limit]
		list.Next = strconv.FormatInt(sessions[limit-1].Number, 10)
	}
	for _, session := range sessions {
		session.Busy = e.runOf(session.ID) != nil
		list.Items = append(list.Items, session.Session)
	}
	return list, err
}

func pageSize(limit int) (int, error) {
	switch {
	case limit == 0:
		return defaultPage, nil
	case limit < 0 || limit > maxPage:
		return 0, api.CodeInvalidRequest.Errorf("the limit must be from 1 to %d", maxPage)
	}
	return limit, nil
}

// DeleteSession removes a session that has no running turn.
func (e *Engine) DeleteSession(ctx context.Context, id string) error {
	if err := e.claim(id, &Run{cancel: func(error) {}}); err != nil {
		return err
	}
	defer e.active.Done()
	defer e.release(id, func() {})
	session, err := e.Store.Session(ctx, id)
	if err != nil {
		return err
	}
	e.transcripts.Take(id)
	live := e.feeds.Open(session.Number)
	defer live.Release()
	err = e.Store.DeleteSession(ctx, session.Number)
	if err == nil {
		live.Delete()
	}
	return err
}

// Models lists what a session may choose. A provider may accept more.
func (e *Engine) Models() []api.Model {
	ids := e.Registry.ModelIDs()
	if !slices.Contains(ids, e.Model) {
		ids = slices.Insert(ids, 0, e.Model)
	}
	models := []api.Model{}
	for _, id := range ids {
		if model, err := e.Registry.Model(id); err == nil {
			models = append(models, api.Model{ID: id, ContextWindow: model.ContextWindow, Default: id == e.Model})
		}
	}
	return models
}
