package gitproxy

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
)

// forward makes a request of its own, and gives back only the body of a success. Any other reply, and the text of an
// error, may repeat the credential.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, repository Repository, asked operation) {
	request, err := upstreamRequest(r, repository, asked)
	if err != nil {
		p.log.Warn("cannot use a git credential", "repository", repository.URL, "error", err.Error())
		refuse(w, "The harness has no credential for "+repository.URL+
			". Its Secret in spec.sandbox.git needs the keys username and password, or token.")
		return
	}
	response, err := p.transport.RoundTrip(request) // It follows no redirect.
	if err != nil {
		if r.Context().Err() == nil {
			p.log.Warn("cannot reach a git repository", "repository", repository.URL, "error", err.Error())
		}
		http.Error(w, describeFailure(repository, err), http.StatusBadGateway)
		return
	}
	defer response.Body.Close()
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if response.StatusCode != http.StatusOK || mediaType != asked.replyType() {
		http.Error(w, describeReply(repository, response.StatusCode), http.StatusBadGateway)
		return
	}
	w.Header().Set("Content-Type", asked.replyType())
	if _, err := io.Copy(flushingWriter{w}, response.Body); err != nil {
		panic(http.ErrAbortHandler) // Git must not take a part for the whole.
	}
}

func upstreamRequest(r *http.Request, repository Repository, asked operation) (*http.Request, error) {
	target := strings.TrimSuffix(repository.URL, "/") + asked.suffix
	request, err := http.NewRequestWithContext(r.Context(), asked.method, target, nil)
	if err != nil {
		return nil, err
	}
	passed := []string{"Git-Protocol", "User-Agent"}
	if asked.method == http.MethodPost {
		request.Body = r.Body
		request.ContentLength = r.ContentLength
		request.Header.Set("Content-Type", "application/x-"+asked.service+"-request")
		request.Header.Set("Accept", asked.replyType())
		passed = append(passed, "Content-Encoding")
	}
	for _, name := range passed {
		if value := r.Header.Get(name); value != "" {
			request.Header.Set(name, value)
		}
	}
	return request, repository.authorize(request)
}

func (o operation) replyType() string {
	if o.method == http.MethodGet {
		return "application/x-" + o.service + "-advertisement"
	}
	return "application/x-" + o.service + "-result"
}

func describeFailure(repository Repository, err error) string {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return "The harness does not trust the certificate of " + repository.URL +
			". The agent's owner can add its authority with spec.caBundleRef."
	}
	return "The harness cannot reach " + repository.URL + ". Its log says why."
}

func describeReply(repository Repository, status int) string {
	advice := "Try again later."
	switch status {
	case http.StatusOK:
		advice = "That was not git's smart HTTP protocol; check the url in spec.sandbox.git."
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		advice = "Check the url in spec.sandbox.git, and that its secretRef names a credential with this right."
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		advice = "Redirects are not followed; put the repository's present clone URL in spec.sandbox.git."
	case http.StatusRequestEntityTooLarge:
		advice = "Push less at a time."
	}
	return fmt.Sprintf("%s answered with status %d. %s", repository.URL, status, advice)
}

// flushingWriter passes progress and keep-alive packets on as they come.
type flushingWriter struct{ http.ResponseWriter }

func (w flushingWriter) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(w.ResponseWriter).Flush()
}
