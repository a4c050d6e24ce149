package tracesotlp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	queueCapacity = 2048
	maxBatch      = 512
	// batchDelay is how long a span waits for others to share its request.
	batchDelay     = time.Second
	attemptTimeout = 10 * time.Second
	maxAttempts    = 3
	retryDelay     = time.Second
	// flushTimeout is a part of the five seconds that a plugin has for its cleanup.
	flushTimeout = 3 * time.Second
	warnInterval = time.Minute
	// maxDrained is how much of a response is read, so that its connection can be used again.
	maxDrained = 64 << 10
)

// errUnreachable stands for an error of the client, whose text has the URL.
var errUnreachable = errors.New("the receiver could not be reached, or did not answer in time")

// exporter sends spans in batches, one request at a time.
type exporter struct {
	config   config
	hostName string
	client   *http.Client
	log      *slog.Logger

	queue                 chan plugin.Span
	warnFull, warnFailure rate.Sometimes
	closing               chan struct{}
	abort                 context.CancelFunc
	worker                sync.WaitGroup
}

func newExporter(c config, log *slog.Logger) *exporter {
	hostName, _ := os.Hostname() // Without one, the attribute is left out.
	return &exporter{
		config: c, hostName: hostName, log: log,
		client: &http.Client{
			Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute},
			Timeout:       attemptTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		queue: make(chan plugin.Span, queueCapacity), closing: make(chan struct{}), abort: func() {},
		warnFull: rate.Sometimes{Interval: warnInterval}, warnFailure: rate.Sometimes{Interval: warnInterval},
	}
}

func (e *exporter) add(_ context.Context, span plugin.Span) error {
	select {
	case e.queue <- span:
	default:
		e.warnFull.Do(func() { e.log.Warn("the receiver does not keep up; dropping spans", "capacity", queueCapacity) })
	}
	return nil
}

func (e *exporter) start(ctx context.Context) error {
	ctx, e.abort = context.WithCancel(context.WithoutCancel(ctx))
	e.worker.Go(func() {
		for batch := e.nextBatch(); len(batch) > 0 && ctx.Err() == nil; batch = e.nextBatch() {
			if err := e.send(ctx, batch); err != nil {
				e.warnFailure.Do(func() { e.log.Warn("spans were dropped", "count", len(batch), "cause", err.Error()) })
			}
		}
	})
	return nil
}

// close sends what is queued, for as long as flushTimeout allows.
func (e *exporter) close(ctx context.Context) error {
	defer e.client.CloseIdleConnections()
	defer e.abort()
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	context.AfterFunc(ctx, e.abort)
	close(e.closing)
	e.worker.Wait()
	return nil
}

// nextBatch waits for spans. It returns none once the exporter is closing and has none left.
func (e *exporter) nextBatch() (batch []plugin.Span) {
	var due <-chan time.Time
	for len(batch) < maxBatch {
		select {
		case span := <-e.queue:
			batch = append(batch, span)
			if due == nil {
				due = time.After(batchDelay)
			}
		case <-due:
			return batch
		case <-e.closing:
			if len(e.queue) == 0 {
				return batch
			}
		}
	}
	return batch
}

func (e *exporter) send(ctx context.Context, batch []plugin.Span) error {
	body, err := encode(e.hostName, batch)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		mayPass, err := e.post(ctx, body)
		if !mayPass || attempt == maxAttempts {
			return err
		}
		select {
		case <-time.After(time.Duration(attempt) * retryDelay):
		case <-ctx.Done():
			return err
		}
	}
}

// post makes one attempt. Its error has nothing of the URL, the headers or the response, any of which may be secret.
func (e *exporter) post(ctx context.Context, body []byte) (mayPass bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(e.config.Endpoint), bytes.NewReader(body))
	if err != nil {
		return false, errUnreachable
	}
	for name, value := range e.config.Headers {
		request.Header.Set(name, string(value))
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := e.client.Do(request)
	if err != nil {
		return true, errUnreachable
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxDrained) // The status is all that counts.
	status := response.StatusCode
	if status/100 == 2 {
		return false, nil
	}
	mayPass = status == http.StatusTooManyRequests ||
		status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout
	return mayPass, fmt.Errorf("the receiver answered %d", status)
}
