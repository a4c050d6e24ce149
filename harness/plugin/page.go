package plugin

import (
	"context"
	"errors"

	"github.com/oharness/oharness-operator/harness/internal/names"
)

// Page shows a plugin's state to a person. The plugin describes it and the host renders it: all text stays text, and
// no plugin code runs in the browser.
type Page struct {
	// ID has the form of a plugin id.
	ID    string `json:"id"`
	Title string `json:"title"`
	// Read returns what the page shows now.
	Read func(context.Context) (PageView, error) `json:"-"`
	// Act handles a submitted form. It is nil for a page without forms. Only an [InputError] is shown with its text.
	Act func(context.Context, PageAction) error `json:"-"`
}

// PageView is the content of a page.
type PageView struct {
	Sections []PageSection `json:"sections"`
}

// PageSection is a titled block of plain text, followed by forms.
type PageSection struct {
	Title string     `json:"title,omitempty"`
	Text  string     `json:"text,omitempty"`
	Forms []PageForm `json:"forms,omitempty"`
	// Warning marks Text as a fault that the person should see.
	Warning bool `json:"warning,omitempty"`
}

// PageForm is a button, with the fields that it submits.
type PageForm struct {
	// Action becomes [PageAction.Name].
	Action string      `json:"action"`
	Label  string      `json:"label"`
	Fields []PageField `json:"fields,omitempty"`
	// Confirm is a question that the web chat asks before it submits the form, for an action that cannot be undone.
	Confirm string `json:"confirm,omitempty"`
}

// PageField is one text value of a form.
type PageField struct {
	Name      string `json:"name"`
	Label     string `json:"label,omitempty"`
	Value     string `json:"value,omitempty"`
	Multiline bool   `json:"multiline,omitempty"`
	Hidden    bool   `json:"hidden,omitempty"`
}

// PageAction is a submitted form. It comes from a client, and need not match any form of the page.
type PageAction struct {
	Name   string            `json:"name"`
	Values map[string]string `json:"values"`
}

// InputError refuses a [PageAction] with a message for the person who submitted it.
type InputError struct {
	Message string
}

func (e *InputError) Error() string { return e.Message }

func (p Page) validate() error {
	return errors.Join(
		require(names.ID(p.ID), `a page's id has 1 to 63 characters from a-z, 0-9, ".", "_" and "-"`),
		require(p.Title != "", "a page needs a title"),
		require(p.Read != nil, "a page needs a Read function"),
	)
}
