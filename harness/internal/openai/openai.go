// Package openai serves the agent as a model of OpenAI's Chat Completions API.
package openai

import (
	"net/http"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
	"github.com/oharness/oharness-operator/harness/internal/service"
)

const (
	// modelID is what the agent is listed as. A request may call it anything.
	modelID = "oharness"
	// sessionHeader names the session in a reply, and in a request one that is to go on.
	sessionHeader = "Oharness-Session"
)

type adapter struct {
	service *service.Service
	agent   model
}

// Routes returns all that is served under /openai/.
func Routes(turns *service.Service, description string) []protocol.Route {
	a := &adapter{service: turns, agent: model{
		ID: modelID, Object: "model", Created: time.Now().Unix(), OwnedBy: modelID, Description: description,
	}}
	return []protocol.Route{
		a.route(http.MethodPost, "/openai/v1/chat/completions", a.complete),
		a.route(http.MethodGet, "/openai/v1/models", a.listModels),
		a.route(http.MethodGet, "/openai/v1/models/"+modelID, a.getModel),
		{Pattern: "/openai/", Handler: http.HandlerFunc(refuseRoute), Refuse: refuse},
	}
}

func (a *adapter) route(method, path string, serve func(http.ResponseWriter, *http.Request) error) protocol.Route {
	handler := func(w http.ResponseWriter, r *http.Request) {
		if r.Method != method {
			w.Header().Set("Allow", method)
			refuse(w, api.CodeMethodNotAllowed.Errorf("this route takes %s", method))
			return
		}
		err := serve(w, r)
		if err == nil || r.Context().Err() != nil {
			return
		}
		protocol.LogInternalError(r.Context(), a.service.Log, path, err)
		refuse(w, err)
	}
	return protocol.Route{Pattern: path, Handler: http.HandlerFunc(handler), Refuse: refuse}
}

func refuseRoute(w http.ResponseWriter, _ *http.Request) {
	refuse(w, api.CodeNotFound.Errorf("of OpenAI's API, only /openai/v1/chat/completions and /openai/v1/models exist"))
}

func (a *adapter) listModels(w http.ResponseWriter, _ *http.Request) error {
	protocol.WriteJSON(w, http.StatusOK, modelList{Object: "list", Data: []model{a.agent}})
	return nil
}

func (a *adapter) getModel(w http.ResponseWriter, _ *http.Request) error {
	protocol.WriteJSON(w, http.StatusOK, a.agent)
	return nil
}

// start returns the request without its messages, so that a turn does not keep their attachments in memory.
func (a *adapter) start(w http.ResponseWriter, r *http.Request) (request, *service.Run, error) {
	body, release, err := protocol.ReadUpload(w, r, &a.service.Uploads)
	if err != nil {
		return request{}, nil, err
	}
	defer release()
	asked, chat, err := readRequest(r, body)
	if err != nil {
		return request{}, nil, err
	}
	asked.Messages = nil
	asked.hasSchema = chat.OutputSchema != ""
	run, err := a.service.StartChat(r.Context(), chat)
	return asked, run, err
}

// complete runs a turn, which ends with its request.
func (a *adapter) complete(w http.ResponseWriter, r *http.Request) error {
	asked, run, err := a.start(w, r)
	if service.HasCode(err, api.CodeNotFound) {
		return api.CodeNotFound.Errorf("the id in %s is not one that you can use; choose a random one", sessionHeader)
	}
	if err != nil {
		return err
	}
	defer run.Cancel()
	sessionID, turnID := run.Origin()
	w.Header().Set(sessionHeader, sessionID)
	head := completion{ID: "chatcmpl-" + turnID, Created: time.Now().Unix(), Model: asked.modelName()}
	if asked.Stream {
		out := newStream(w, head, asked.StreamOptions.IncludeUsage)
		return a.relay(r.Context(), run, out, asked.hasSchema)
	}
	ended, err := awaitAnswer(r.Context(), run)
	if err != nil {
		return err
	}
	protocol.WriteJSON(w, http.StatusOK, head.whole(ended))
	return nil
}
