package courier

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

const (
	dialTimeout = 5 * time.Second
	// maxReply holds a model's largest answer, as text and again as output. Of the replies beyond largeReply, one is
	// read at a time from each agent.
	maxReply   = 16 << 20
	largeReply = 256 << 10
)

var (
	errNotConnected  = errors.New("no connection could be made")
	errReplyTooLarge = fmt.Errorf("the reply is larger than %d MiB", maxReply>>20)
)

func newTransport(dial DialFunc) *http.Transport {
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, dialTimeout)
			defer cancel()
			connection, err := dial(ctx, network, address)
			if err != nil {
				return nil, errNotConnected
			}
			return connection, nil
		},
		MaxIdleConnsPerHost: 2 * maxRequests, IdleConnTimeout: 20 * time.Second,
		DisableCompression: true, MaxResponseHeaderBytes: 16 << 10,
	}
}

// boundedReplies limits what one operation reads, since a pod is not trusted.
type boundedReplies struct {
	next    http.RoundTripper
	large   chan struct{}
	read    int
	isLarge bool
}

func (b *boundedReplies) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	if err == nil {
		response.Body = boundedBody{ReadCloser: response.Body, replies: b, request: request}
	}
	return response, err
}

func (b *boundedReplies) admit(ctx context.Context) error {
	if b.read > maxReply {
		return errReplyTooLarge
	}
	if b.read <= largeReply || b.isLarge {
		return nil
	}
	select {
	case b.large <- struct{}{}:
		b.isLarge = true
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *boundedReplies) release() {
	if b.isLarge {
		<-b.large
	}
}

type boundedBody struct {
	io.ReadCloser
	replies *boundedReplies
	request *http.Request
}

func (b boundedBody) Read(data []byte) (int, error) {
	if err := b.replies.admit(b.request.Context()); err != nil {
		return 0, err
	}
	n, err := b.ReadCloser.Read(data)
	b.replies.read += n
	return n, err
}
