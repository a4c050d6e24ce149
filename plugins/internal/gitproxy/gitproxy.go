// Package gitproxy lets git in a sandbox reach the listed repositories, with a credential that it never sees.
package gitproxy

import (
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"
)

const (
	fetchService = "git-upload-pack"
	pushService  = "git-receive-pack"

	connectTimeout = 15 * time.Second
	maxReplyHeader = 64 << 10
)

// Proxy is an [http.Handler] that takes "https://HOST/PATH" as the path "/https/HOST/PATH". It trusts no request.
type Proxy struct {
	byRoute   map[string]Repository
	urls      []string
	transport *http.Transport
	log       *slog.Logger
}

// New takes repositories that have passed [Validate]. It reads no credential and opens no connection.
func New(repositories []Repository, log *slog.Logger) *Proxy {
	p := &Proxy{byRoute: map[string]Repository{}, log: log, transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: maxReplyHeader,
	}}
	for _, repository := range repositories {
		if _, route, err := repository.locate(); err == nil {
			p.byRoute[route] = repository
			p.urls = append(p.urls, repository.URL)
		}
	}
	return p
}

// Close ends the connections that are idle.
func (p *Proxy) Close() { p.transport.CloseIdleConnections() }

// operation is one of the four requests of git's smart HTTP protocol.
type operation struct {
	method, suffix, service string
}

// operationOf compares the target as it was sent. Nothing is decoded or cleaned, and none of it is passed on.
func operationOf(r *http.Request) (found operation, route string, ok bool) {
	for _, service := range []string{fetchService, pushService} {
		for _, candidate := range []operation{
			{http.MethodGet, "/info/refs?service=" + service, service},
			{http.MethodPost, "/" + service, service},
		} {
			route, ok := strings.CutSuffix(r.RequestURI, candidate.suffix)
			if ok && r.Method == candidate.method {
				return candidate, strings.TrimSuffix(route, ".git"), true
			}
		}
	}
	return operation{}, "", false
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	asked, route, isGit := operationOf(r)
	repository, listed := p.byRoute[route]
	switch {
	case !isGit:
		refuse(w, "The sandbox can only clone, fetch and push with git. Git LFS and other requests are not passed on.")
	case !listed:
		refuse(w, "This repository is not listed for the sandbox. The agent's owner can add it to spec.sandbox.git.\n"+
			"Listed are: "+strings.Join(p.urls, ", "))
	case asked.service == pushService && !repository.Push:
		refuse(w, "The sandbox may not push to "+repository.URL+
			". The agent's owner can set push: true for it in spec.sandbox.git.")
	default:
		p.forward(w, r, repository, asked)
	}
}

// refuse answers in plain text, which git shows. It is never a 401, on which git would ask for a password.
func refuse(w http.ResponseWriter, message string) { http.Error(w, message, http.StatusForbidden) }
