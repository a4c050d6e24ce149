package server

import (
	"net/http"
	"net/url"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/access"
)

// mountSignOn adds the routes by which the page of the web chat signs a person in. They need no credential.
func (g *guard) mountSignOn(mux *http.ServeMux) {
	if g.Team == nil || !g.Team.OffersSignOn() {
		return
	}
	mux.Handle("GET /web/sign-in", endpoint(g.describeSignOn))
	mux.Handle("POST /web/sign-in", endpoint(g.beginSignIn))
	mux.HandleFunc("GET "+access.CallbackPath, g.handToPage)
	mux.Handle("POST "+access.CallbackPath, endpoint(g.finishSignIn))
	mux.Handle("POST /web/sign-out", endpoint(g.signOut))
}

// describeSignOn tells the page that it can offer sign-on, and at which address.
func (g *guard) describeSignOn(w http.ResponseWriter, _ *http.Request) error {
	return reply(w, http.StatusOK, map[string]string{"url": g.Team.PublicURL.String()}, nil)
}

func (g *guard) beginSignIn(w http.ResponseWriter, r *http.Request) error {
	asked, err := readBody[struct {
		ChooseAccount bool `json:"chooseAccount"`
	}](w, r)
	if err != nil {
		return err
	}
	attempt, err := g.Team.BeginSignIn(r.Context(), asked.ChooseAccount)
	return reply(w, http.StatusOK, attempt, err)
}

// handToPage moves the issuer's answer into the page's fragment, which no request or Referer carries. The page itself
// remembers where the person was, so nothing in a link can choose where a sign-in ends.
func (g *guard) handToPage(w http.ResponseWriter, r *http.Request) {
	answer := url.Values{}
	for _, name := range []string{"code", "state", "error"} {
		answer.Set(name, r.URL.Query().Get(name))
	}
	w.Header().Set("Location", g.Team.PublicURL.Path+"/#"+answer.Encode())
	w.WriteHeader(http.StatusSeeOther)
}

func (g *guard) finishSignIn(w http.ResponseWriter, r *http.Request) error {
	back, err := readBody[access.Return](w, r)
	if err != nil {
		return err
	}
	if back.Code == "" {
		return api.CodeInvalidRequest.Errorf(`a sign-in needs the issuer's "code"`)
	}
	key, err := g.Team.FinishSignIn(r.Context(), back, g.Token())
	return reply(w, http.StatusOK, browserKey{key}, err)
}

func (g *guard) signOut(w http.ResponseWriter, r *http.Request) error {
	return replyEmpty(w, g.Team.SignOut(r.Context(), bearerOf(r), g.Token()))
}
