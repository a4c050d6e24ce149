package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"

	"github.com/oharness/oharness-operator/harness/api"
)

// Stream runs a turn and yields its events, up to [api.EventTurnEnded] or an error. After an error of the connection
// the turn goes on, and [Client.Events] picks it up from the last id.
func (c *Client) Stream(ctx context.Context, sessionID string, request api.TurnRequest) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		for event, err := range c.events(ctx, http.MethodPost, sessionPath(sessionID)+"/turns", request) {
			if !yield(event, err) || event.Type == api.EventTurnEnded {
				return
			}
		}
	}
}

// Events yields a session's events after the one with the id after, or with "" from its first: the stored ones,
// and then new ones as they happen. It ends with an error.
func (c *Client) Events(ctx context.Context, sessionID, after string) iter.Seq2[api.Event, error] {
	return c.events(ctx, http.MethodGet, eventsPath(sessionID, after), nil)
}

func (c *Client) events(ctx context.Context, method, path string, body any) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		response, err := c.send(ctx, method, path, body, "text/event-stream")
		if err != nil {
			yield(api.Event{}, err)
			return
		}
		defer response.Body.Close()
		for lines := bufio.NewReader(response.Body); err == nil; {
			var line []byte
			line, err = lines.ReadBytes('\n')
			if refusal := streamError(line); refusal != nil {
				err = refusal
				break
			}
			// The harness puts each event, with its id and type, into one line of data.
			data, isEvent := bytes.CutPrefix(line, []byte("data: "))
			if err != nil || !isEvent {
				continue
			}
			var event api.Event
			err = json.Unmarshal(data, &event)
			if err == nil && !yield(event, nil) {
				if event.Type == api.EventTurnEnded && method == http.MethodPost {
					_, _ = io.Copy(io.Discard, lines) // The stream is over, and its connection can be used again.
				}
				return
			}
		}
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		yield(api.Event{}, err)
	}
}

// streamError returns the error with which a line ends its stream, if it does.
func streamError(line []byte) *api.Error {
	var failure api.ErrorReply
	if bytes.HasPrefix(line, []byte(`data:{"error":`)) {
		_ = json.Unmarshal(line[len("data:"):], &failure) // A line that is cut has no error in it.
	}
	return failure.Error
}
