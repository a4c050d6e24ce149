package server

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
)

// recheckInterval bounds how long a silent request outlives its credential.
const recheckInterval = time.Second

// admission is a request's right to be served. It ends with the request's credential: when the token or a key
// changes, a JWT or a browser's key expires, or a person signs out. From then on nothing more of the request is read,
// and nothing more of its reply is sent.
type admission struct {
	holds  func() bool
	cancel context.CancelFunc
	ended  atomic.Bool
}

// whileAdmitted serves a request for as long as holds reports true. It returns the refusal if no reply has begun.
func whileAdmitted(holds func() bool, next http.Handler, w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	admitted := &admission{holds: holds, cancel: cancel}
	// The request's next read or write gets the refusal.
	stopChecking := protocol.Repeat(recheckInterval, func() { _ = admitted.check() })
	defer stopChecking()

	request := r.WithContext(ctx)
	request.Body = admittedBody{r.Body, admitted}
	writer := &admittedWriter{ResponseWriter: w, admission: admitted}
	next.ServeHTTP(writer, request)
	if writer.begun {
		return nil
	}
	return admitted.check()
}

// check returns the refusal, and cancels the request, once the admission has ended.
func (a *admission) check() error {
	if !a.ended.Load() && a.holds() {
		return nil
	}
	a.ended.Store(true)
	a.cancel()
	return api.CodeUnauthorized.Errorf("the token or key changed, or the sign-in ended, during this request")
}

type admittedBody struct {
	io.ReadCloser
	admission *admission
}

// Read checks afterwards, because it may have waited.
func (b admittedBody) Read(data []byte) (int, error) {
	n, err := b.ReadCloser.Read(data)
	if refusal := b.admission.check(); refusal != nil {
		return 0, refusal
	}
	return n, err
}

type admittedWriter struct {
	http.ResponseWriter
	admission *admission
	begun     bool
}

// Unwrap lets an [http.ResponseController] flush and set deadlines.
func (w *admittedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *admittedWriter) WriteHeader(status int) {
	if w.admission.check() != nil {
		return
	}
	w.begun = true
	w.ResponseWriter.WriteHeader(status)
}

func (w *admittedWriter) Write(data []byte) (int, error) {
	if refusal := w.admission.check(); refusal != nil {
		return 0, refusal
	}
	w.begun = true
	return w.ResponseWriter.Write(data)
}
