package fakecloud

import (
	"net/http"
	"strings"
)

// The application that trusts [PodToken].
const (
	AzureTenant = "11111111-1111-1111-1111-111111111111"
	AzureClient = "22222222-2222-2222-2222-222222222222"
)

func (s *Server) routeAzure() {
	const tenant = "/" + AzureTenant
	s.mux.HandleFunc(
		"GET "+tenant+"/v2.0/.well-known/openid-configuration",
		func(w http.ResponseWriter, r *http.Request) {
			base := "https://" + r.Host + tenant
			writeJSON(w, http.StatusOK, object{
				"issuer": base + "/v2.0", "authorization_endpoint": base + "/oauth2/v2.0/authorize",
				"token_endpoint": base + "/oauth2/v2.0/token",
			})
		},
	)
	s.handleSignIn("POST "+tenant+"/oauth2/v2.0/token", s.exchangeForAzure)
	s.mux.Handle("POST /azure/openai/v1/", s.azureGateway("Api-Key", "https://cognitiveservices.azure.com/.default"))
	s.mux.Handle("POST /azure/anthropic/v1/messages", s.azureGateway("X-Api-Key", "https://ai.azure.com/.default"))
}

// exchangeForAzure is the client credentials flow with a federated credential.
func (s *Server) exchangeForAzure(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("grant_type") != "client_credentials" || r.PostFormValue("client_id") != AzureClient ||
		r.PostFormValue("client_assertion_type") != "urn:ietf:params:oauth:client-assertion-type:jwt-bearer" ||
		r.PostFormValue("client_assertion") != PodToken {
		refuse(w, r, http.StatusUnauthorized, "AADSTS700213: No matching federated identity record found")
		return
	}
	scope, _, _ := strings.Cut(r.PostFormValue("scope"), " ")
	s.writeToken(w, scope)
}

func (s *Server) azureGateway(keyHeader, scope string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		hasKey := r.Header.Get(keyHeader) == APIKey && r.Header.Get("Authorization") == ""
		switch {
		case !hasKey && !s.acceptsBearer(r, scope):
			refuse(w, r, http.StatusUnauthorized, "Access token is missing, invalid, or has expired")
		case fieldsOf(r)["model"] == nil:
			refuse(w, r, http.StatusNotFound, "DeploymentNotFound")
		default:
			s.relay(w, r, r.URL.Path)
		}
	}
}
