package fakecomposio

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const pageSize = 2

type object = map[string]any

func failure(status int, slug string) (int, object) {
	return status, object{"error": object{"message": slug, "code": status, "slug": slug, "status": status}}
}

func (s *Server) api(serve func(*http.Request) (int, object)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.state.Requests++
		status, body := failure(http.StatusUnauthorized, "HTTP_Unauthorized")
		forced, fails := 0, false
		for part, code := range s.state.Fail {
			if strings.Contains(r.URL.Path, part) {
				forced, fails = code, true
			}
		}
		if forced != 0 {
			w.Header().Set("Retry-After", "1")
			status, body = forced, object{"message": "failed for key " + s.key}
		} else if r.Header.Get("X-Api-Key") == s.key {
			status, body = serve(r)
		}
		if fails && forced == 0 {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	}
}

func page(r *http.Request, items []object) (int, object) {
	from, _ := strconv.Atoi(r.FormValue("cursor"))
	to := min(from+pageSize, len(items))
	reply := object{
		"items":       append([]object{}, items[min(from, to):to]...),
		"total_items": float64(len(items)),
		"next_cursor": nil,
	}
	if to < len(items) {
		reply["next_cursor"] = strconv.Itoa(to)
	}
	return http.StatusOK, reply
}

func (s *Server) authConfigs(r *http.Request) (int, object) {
	var items []object
	for _, c := range s.state.AuthConfigs {
		status := "ENABLED"
		if c.Disabled {
			status = "DISABLED"
		}
		items = append(items, object{
			"id":      c.ID,
			"status":  status,
			"toolkit": object{"slug": c.Toolkit},
			"tool_access_config": object{
				"tools_available_for_execution":        c.Tools,
				"tools_for_connected_account_creation": []string{"GMAIL_DELETE_ALL"},
			},
			"credentials": object{"client_secret": s.key},
		})
	}
	return page(r, items)
}

func (s *Server) tools(r *http.Request) (int, object) {
	var items []object
	for slug := range strings.SplitSeq(r.FormValue("tool_slugs"), ",") {
		toolkit, _, _ := strings.Cut(strings.ToLower(slug), "_")
		version := r.FormValue("toolkit_versions[" + toolkit + "]")
		if version == "" || version == "latest" {
			version = s.state.Latest
		}
		items = append(items, object{
			"slug":        slug,
			"description": "Runs " + slug,
			"toolkit":     object{"slug": toolkit},
			"version":     version,
			"deprecated":  object{},
			"input_parameters": object{
				"type":                 "object",
				"properties":           object{"text": object{"type": "string"}},
				"additionalProperties": false,
			},
		})
	}
	return page(r, items)
}

func (s *Server) accounts(r *http.Request) (int, object) {
	var items []object
	for i, a := range slices.Backward(s.state.Accounts) {
		if users := r.FormValue("user_ids"); users != "" && !slices.Contains(strings.Split(users, ","), a.User) {
			continue
		}
		if a.Status == Deleted {
			continue
		}
		item := object{
			"id": a.ID, "status": a.Status, "is_disabled": a.Disabled, "toolkit": object{"slug": a.Toolkit},
			"created_at":  createdAt(i),
			"auth_config": object{"id": a.AuthConfig, "is_disabled": a.AuthConfigDisabled},
		}
		if a.Owner != "" {
			item["user_id"] = a.Owner
		}
		if a.Shared {
			item["experimental"] = object{"account_type": "SHARED"}
		}
		items = append(items, item)
	}
	return page(r, items)
}

func (s *Server) link(r *http.Request) (int, object) {
	var request struct {
		AuthConfig string `json:"auth_config_id"`
		User       string `json:"user_id"`
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	i := slices.IndexFunc(s.state.AuthConfigs, func(c AuthConfig) bool { return c.ID == request.AuthConfig })
	if i < 0 || request.User == "" {
		return failure(http.StatusNotFound, "Auth_Config_NotFound")
	}
	account := Account{
		ID:         "ca_" + rand.Text(),
		User:       request.User,
		Toolkit:    s.state.AuthConfigs[i].Toolkit,
		AuthConfig: request.AuthConfig,
		Status:     "INITIATED",
	}
	s.state.Accounts = append(s.state.Accounts, account)
	return http.StatusCreated, object{
		"redirect_url": "http://" + r.Host + "/consent/" + account.ID, "expires_at": time.Now().Add(10 * time.Minute),
		"connected_account_id": account.ID,
	}
}

// remove takes no user, and so deletes anybody's account.
func (s *Server) remove(r *http.Request) (int, object) {
	i := s.indexOf(r.PathValue("account"))
	if i < 0 {
		return failure(http.StatusNotFound, "ConnectedAccount_ResourceNotFound")
	}
	s.state.Accounts[i].Status = Deleted
	return http.StatusOK, object{"success": true}
}

func (s *Server) indexOf(account string) int {
	return slices.IndexFunc(s.state.Accounts, func(a Account) bool { return a.ID == account && a.Status != Deleted })
}

// execute fails, as an app does, when the text is "fail".
func (s *Server) execute(r *http.Request) (int, object) {
	call := Execution{Tool: r.PathValue("tool")}
	_ = json.NewDecoder(r.Body).Decode(&call)
	usable := func(a Account) bool { return a.ID == call.Account && a.User == call.User && a.Status == "ACTIVE" }
	if !slices.ContainsFunc(s.state.Accounts, usable) {
		return failure(http.StatusBadRequest, "ActionExecute_ConnectedAccountNotFound")
	}
	s.state.Executions = append(s.state.Executions, call)
	if strings.Contains(string(call.Arguments), `"fail"`) {
		return http.StatusOK, object{"successful": false, "data": object{}, "error": "invalid_grant for " + s.key}
	}
	return http.StatusOK, object{"successful": true, "data": object{"execution": len(s.state.Executions)}, "error": nil}
}

func (s *Server) consent(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.indexOf(r.PathValue("account"))
	if i < 0 {
		http.NotFound(w, r)
		return
	}
	body := `<p>This is a stand-in. No real account is touched.</p>` +
		`<form method="post"><button id="allow">Allow</button></form>`
	if r.Method == http.MethodPost {
		s.state.Accounts[i].Status = "ACTIVE"
		body = `<p id="done">Connected. You can close this tab.</p>`
	}
	_,
		_ = fmt.Fprintf(w,
		`<!doctype html><title>Consent</title>`+
			`<body style="font-family: sans-serif; margin: 3rem"><h1>Connect %s</h1>%s`,
		html.EscapeString(s.state.Accounts[i].Toolkit), body)
}
