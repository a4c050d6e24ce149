package fakecloud

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

const (
	googleAccount = "agent@acme.iam.gserviceaccount.com"
	googleScope   = "https://www.googleapis.com/auth/cloud-platform"
)

// accountKey is made once, since that is slow.
var accountKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// NewGoogleKey returns the key file of a service account, for a server at that URL.
func (s *Server) NewGoogleKey(url string) (string, error) {
	key, err := accountKey()
	if err != nil {
		return "", err
	}
	s.googleKey = &key.PublicKey
	private := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	file, err := json.Marshal(object{
		"type": "service_account", "client_email": googleAccount, "private_key": string(private),
		"token_uri": url + "/google/token",
	})
	return string(file), err
}

func (s *Server) routeGoogle() {
	const location = "POST /v1/projects/" + Project + "/locations/" + Region
	s.handleSignIn("POST /google/token", s.exchangeForGoogle)
	s.handleSignIn("GET /computeMetadata/v1/instance/service-accounts/default/token", s.serveMetadata)
	s.mux.HandleFunc(location+"/endpoints/openapi/chat/completions", s.serveVertex)
	s.mux.HandleFunc(location+"/publishers/anthropic/models/{call}", s.serveVertex)
}

// exchangeForGoogle is the JWT bearer grant of RFC 7523.
func (s *Server) exchangeForGoogle(w http.ResponseWriter, r *http.Request) {
	var claims struct {
		jwt.Claims
		Scope string `json:"scope"`
	}
	assertion, err := jwt.ParseSigned(r.PostFormValue("assertion"), []jose.SignatureAlgorithm{jose.RS256})
	if err == nil {
		err = assertion.Claims(s.googleKey, &claims)
	}
	if err == nil {
		audience := jwt.Audience{"https://" + r.Host + r.URL.Path}
		err = claims.Validate(jwt.Expected{Issuer: googleAccount, AnyAudience: audience, Time: time.Now()})
	}
	if err != nil || r.PostFormValue("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" {
		refuse(w, r, http.StatusBadRequest, "invalid_grant")
		return
	}
	s.writeToken(w, claims.Scope)
}

func (s *Server) serveMetadata(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Metadata-Flavor") != "Google" {
		refuse(w, r, http.StatusForbidden, "Missing Metadata-Flavor:Google header")
		return
	}
	s.writeToken(w, googleScope)
}

func (s *Server) serveVertex(w http.ResponseWriter, r *http.Request) {
	fields := fieldsOf(r)
	call := r.PathValue("call")
	switch {
	case !s.acceptsBearer(r, googleScope):
		refuse(w, r, http.StatusUnauthorized, "Request had invalid authentication credentials")
	case call == "":
		s.relay(w, r, r.URL.Path)
	case !strings.HasSuffix(call, ":streamRawPredict") || fields["stream"] != true || fields["model"] != nil ||
		fields["anthropic_version"] != "vertex-2023-10-16":
		refuse(w, r, http.StatusBadRequest, "INVALID_ARGUMENT")
	default:
		s.relay(w, r, "/messages")
	}
}
