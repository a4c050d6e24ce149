package api

import "github.com/oharness/oharness-operator/harness/plugin"

// History is a page of a session's stored events, counted from its end.
type History struct {
	// Items are oldest first. They begin with the start of a turn, unless that turn is too large for one page.
	Items []Event `json:"items"`
	// Earlier is the "before" of the page that precedes this one. It is empty at the session's beginning.
	Earlier string `json:"earlier,omitempty"`
	// Cursor is the id of the last item, from which to follow the session.
	Cursor string `json:"cursor"`
	// Usage and Cost are the sums of all the session's turns that have ended.
	Usage plugin.Usage `json:"usage"`
	Cost
}
