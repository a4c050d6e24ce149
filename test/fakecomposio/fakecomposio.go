// Package fakecomposio is a Composio for tests and the demo, with a consent page. It follows the published API, version
// 3.1, where that is awkward too: short pages, no user_id in accounts, and failures that come as HTTP 200.
package fakecomposio

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Version is what "latest" resolves to at first.
const Version = "20260101_00"

// Deleted is the status of an account whose record is kept, and which the API no longer knows.
const Deleted = "DELETED"

// AuthConfig is an auth config of the project.
type AuthConfig struct {
	ID, Toolkit string
	Disabled    bool
	Tools       []string
}

// Account is a connected account.
type Account struct {
	ID, User, Toolkit, AuthConfig, Status string
	Disabled, AuthConfigDisabled, Shared  bool
	// Owner is shown as user_id, unless it is empty.
	Owner string
}

// Execution is a call that reached an app.
type Execution struct {
	Tool      string
	Account   string          `json:"connected_account_id"`
	User      string          `json:"user_id"`
	Version   string          `json:"version"`
	Arguments json.RawMessage `json:"arguments"`
}

// State is all that the fake holds.
type State struct {
	AuthConfigs []AuthConfig
	Accounts    []Account
	Executions  []Execution
	Latest      string
	// Requests counts those to the API.
	Requests int
	// Fail answers the requests whose path contains the key with that status. Zero drops the connection instead, after
	// the request was carried out.
	Fail map[string]int
}

// Server is the fake.
type Server struct {
	http.Handler
	key string

	mu    sync.Mutex
	state State
}

// New returns a project with the apps gmail, slack and github.
func New(key string) *Server {
	s := &Server{key: key, state: State{Latest: Version, Fail: map[string]int{}, AuthConfigs: []AuthConfig{
		{
			ID:      "ac_gmail",
			Toolkit: "gmail",
			Tools:   []string{"GMAIL_FETCH_EMAILS", "GMAIL_SEND_EMAIL", "GMAIL_LIST_LABELS"},
		},
		{ID: "ac_slack", Toolkit: "slack", Tools: []string{"SLACK_SEND_MESSAGE"}},
		{ID: "ac_github", Toolkit: "github", Tools: []string{"GITHUB_CREATE_AN_ISSUE"}},
	}}}
	mux := http.NewServeMux()
	mux.Handle("GET /api/v3.1/auth_configs", s.api(s.authConfigs))
	mux.Handle("GET /api/v3.1/tools", s.api(s.tools))
	mux.Handle("GET /api/v3.1/connected_accounts", s.api(s.accounts))
	mux.Handle("POST /api/v3.1/connected_accounts/link", s.api(s.link))
	mux.Handle("DELETE /api/v3.1/connected_accounts/{account}", s.api(s.remove))
	mux.Handle("POST /api/v3.1/tools/execute/{tool}", s.api(s.execute))
	mux.HandleFunc("/consent/{account}", s.consent)
	s.Handler = mux
	return s
}

// Change edits the state.
func (s *Server) Change(edit func(*State)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.state)
}

// State returns a copy of the state.
func (s *Server) State() (state State) {
	s.Change(func(current *State) {
		state = *current
		state.Accounts, state.Executions = slices.Clone(state.Accounts), slices.Clone(state.Executions)
	})
	return state
}

// Connect adds an active account, as if the user had consented.
func (s *Server) Connect(user, toolkit string, adjust ...func(*Account)) {
	s.Change(func(state *State) {
		account := Account{
			ID:         "ca_" + strconv.Itoa(len(state.Accounts)),
			User:       user,
			Toolkit:    toolkit,
			AuthConfig: "ac_" + toolkit,
			Status:     "ACTIVE",
		}
		for _, change := range adjust {
			change(&account)
		}
		state.Accounts = append(state.Accounts, account)
	})
}

// createdAt orders accounts by their place in the list.
func createdAt(index int) time.Time { return time.Date(2026, 1, 1, 0, 0, index, 0, time.UTC) }
