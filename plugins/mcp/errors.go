package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os/exec"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/oharness/oharness-operator/internal/lazy"
)

var errConnectionEnded = errors.New("the connection has ended")

// errorCode returns the code of a JSON-RPC error, or zero.
func errorCode(err error) int64 {
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return refusal.Code
	}
	return 0
}

// isRefusal reports whether an error is the server's refusal of a call, which then has not run.
func isRefusal(err error) bool {
	refusals := []int64{jsonrpc.CodeInvalidParams, jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound}
	return slices.Contains(refusals, errorCode(err))
}

// describeError words an error for the model and the log, without secrets.
func (s *server) describeError(err error) string {
	failed, isNetwork := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "the server did not answer in time"
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return "its command or working directory does not exist"
	case overLimit().MatchString(err.Error()):
		return fmt.Sprintf("the server sent a message over the limit of %d MiB", maxMessage>>20)
	case strings.HasSuffix(err.Error(), ": EOF") || errors.Is(err, io.EOF):
		return "the server has exited, or has closed the connection"
	case isNetwork:
		return s.redact(failed.Err.Error())
	default:
		return s.redact(quotedRequest().ReplaceAllString(err.Error(), ""))
	}
}

// quotedRequest matches the address in a network error of which the SDK passes on only the text.
var quotedRequest = lazy.Regexp(`(Get|Post) "https?://[^"]*": `)
