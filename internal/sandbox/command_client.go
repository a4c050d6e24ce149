package sandbox

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// maxFrame allows for output of which JSON escapes every byte.
	maxFrame = 8 * (outputHead + outputTail)
	// silenceTimeout is when a connection counts as broken.
	silenceTimeout = 4 * heartbeat
	// reachTimeout is how long a command waits for a sandbox that is starting.
	reachTimeout  = 15 * time.Second
	retryInterval = 200 * time.Millisecond
	// cancelTimeout is within the time that the harness gives a cancelled call.
	cancelTimeout = 1500 * time.Millisecond
)

// An error of [Client.Run] is one of these, or that of its context.
var (
	ErrNothingRan     = errors.New("nothing ran")
	ErrOutcomeUnknown = errors.New("outcome unknown")
)

var errOtherBoot = errors.New("the sandbox was restarted or replaced")

// run is one command, as its client sees it.
type run struct {
	client  *Client
	request startRequest
	live    func(string)
	// started says that the server has confirmed the start.
	started bool
	// seen is the live output, which reaches up to next.
	seen output
	next int64
	// lastContact is when the last frame came, or else when the first request went.
	lastContact time.Time
}

// Run starts a command at most once, and unless it is for the background, follows it to its end, over broken
// connections too. Meanwhile live gets pieces of its output. When ctx ends, the command is killed. With an error, the
// status has only the output that was seen.
func (c *Client) Run(ctx context.Context, command Command, live func(string)) (Status, error) {
	switch {
	case len(command.Line) > MaxCommand:
		return Status{}, fmt.Errorf("%w: a command has at most %d KiB", ErrNothingRan, MaxCommand>>10)
	case strings.ContainsRune(command.Line, 0):
		return Status{}, fmt.Errorf("%w: a command cannot hold a NUL character", ErrNothingRan)
	}
	r := &run{client: c, request: startRequest{Command: command}, live: live, lastContact: time.Now()}
	r.request.Boot, _ = c.boot.Load().(string)
	status, err := r.completeInTime(ctx)
	if err != nil {
		status.Output, _ = r.seen.since(0, false)
	}
	if err != nil && ctx.Err() != nil {
		r.cancel(ctx)
		return status, ctx.Err()
	}
	return status, err
}

// completeInTime does not leave it to the server alone to keep to the timeout.
func (r *run) completeInTime(ctx context.Context) (Status, error) {
	if r.request.Timeout > 0 {
		overdue := fmt.Errorf("%w: the sandbox did not end the command at its timeout", ErrOutcomeUnknown)
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.request.Timeout+reachTimeout+2*reattachTimeout, overdue)
		defer cancel()
	}
	return r.complete(ctx)
}

func (r *run) complete(ctx context.Context) (Status, error) {
	for attempt := 0; ; attempt++ {
		status, err := r.attempt(ctx)
		if err == nil {
			return status, nil
		}
		if err := r.giveUp(err); err != nil {
			return Status{}, err
		}
		if !pause(ctx, min(time.Duration(attempt)*retryInterval/4, retryInterval)) {
			return Status{}, context.Cause(ctx)
		}
	}
}

// giveUp returns the error to end with, or nil if another attempt is safe and worthwhile.
func (r *run) giveUp(err error) error {
	refusal, isRefusal := errors.AsType[*Refusal](err)
	isOtherBoot := errors.Is(err, errOtherBoot)
	// A proxy on the way says these of a request that it may have passed on.
	isBroken := !isRefusal || refusal.Status == http.StatusBadGateway || refusal.Status >= http.StatusServiceUnavailable
	isStopping := isRefusal && refusal.Message == stoppingMessage
	hadNoEffect := !isBroken || isStopping || isOtherBoot || errors.Is(err, ErrUnreachable) || r.request.Boot == ""
	r.request.Repeat = r.request.Repeat || r.started || !hadNoEffect
	waited := time.Since(r.lastContact)
	switch {
	case !r.request.Repeat && (!isBroken || waited > cmp.Or(r.client.patience, reachTimeout)):
		return fmt.Errorf("%w: %w", ErrNothingRan, err)
	case !r.request.Repeat:
		return nil
	case isOtherBoot || !isBroken:
		return fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	case waited > cmp.Or(r.client.patience, reattachTimeout):
		return fmt.Errorf("%w: the sandbox went away during the command, and has not come back", ErrOutcomeUnknown)
	}
	return nil
}

func (r *run) attempt(ctx context.Context) (Status, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(silenceTimeout, cancel)
	defer silence.Stop()
	response, err := r.send(ctx)
	if err != nil {
		return Status{}, err
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, maxFrame)
	for lines.Scan() {
		silence.Reset(silenceTimeout)
		var f frame
		if err := json.Unmarshal(lines.Bytes(), &f); err != nil {
			return Status{}, fmt.Errorf("read the sandbox's reply: %w", err)
		}
		if f.Result != nil {
			lines.Scan() // To read the end of the body keeps the connection.
			return *f.Result, nil
		}
		if f.Boot != "" {
			return Status{}, r.meetBoot(f)
		}
		if r.request.Background { // It may have no timeout to end such a reply.
			return Status{}, errors.New("the sandbox's reply does not confirm the start")
		}
		r.takeLive(f)
	}
	return Status{}, fmt.Errorf("read the sandbox's reply: %w", cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
}

func (r *run) send(ctx context.Context) (*http.Response, error) {
	path := commandPath(r.request.Session, r.request.ID)
	if r.started {
		path = fmt.Sprintf("%s/frames?boot=%s&from=%d", path, url.QueryEscape(r.request.Boot), r.next)
		return r.client.do(ctx, http.MethodGet, path, nil, nil)
	}
	body, err := json.Marshal(r.request)
	if err != nil {
		return nil, err
	}
	return r.client.do(ctx, http.MethodPut, path, nil, bytes.NewReader(body))
}

// meetBoot turns to another run of the server. Whether the command may be sent there is for giveUp to say.
func (r *run) meetBoot(f frame) error {
	r.client.boot.Store(f.Boot)
	r.request.Boot = f.Boot
	if f.LastStop == "" {
		return errOtherBoot
	}
	return fmt.Errorf("%w. %.*s", errOtherBoot, maxRefusal, strings.TrimSuffix(f.LastStop, "."))
}

func (r *run) takeLive(f frame) {
	r.started = true
	r.lastContact = time.Now()
	r.next = f.Next
	r.seen.write([]byte(f.Live))
	if f.Live != "" && r.live != nil {
		r.live(f.Live)
	}
}

func (r *run) cancel(ctx context.Context) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer stop()
	// If this fails, the server kills a command in the foreground for lack of a client.
	_, _ = r.client.askStatus(ctx, http.MethodPost, commandPath(r.request.Session, r.request.ID)+"/cancel", 0)
}

func commandPath(session, id string) string {
	return sessionPath(session) + "/commands/" + url.PathEscape(id)
}

// Status returns what is known of a command, with its output from a place on. It waits that long for it to end.
func (c *Client) Status(ctx context.Context, session, id string, from int64, wait time.Duration) (Status, error) {
	path := fmt.Sprintf("%s?from=%d&wait=%d", commandPath(session, id), from, wait)
	return c.askStatus(ctx, http.MethodGet, path, wait)
}

// Kill ends a command with all that it has started.
func (c *Client) Kill(ctx context.Context, session, id string) (Status, error) {
	return c.askStatus(ctx, http.MethodPost, commandPath(session, id)+"/kill", killTimeout)
}

func (c *Client) askStatus(ctx context.Context, method, path string, wait time.Duration) (Status, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+silenceTimeout)
	defer cancel()
	var status Status
	response, err := c.do(ctx, method, path, nil, nil)
	if err != nil {
		return status, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(io.LimitReader(response.Body, maxFrame)).Decode(&status); err != nil {
		return Status{}, fmt.Errorf("read the sandbox's reply: %w", err)
	}
	return status, nil
}
