package protocol

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/attachment"
	"github.com/oharness/oharness-operator/internal/limit"
)

const (
	// maxUpload holds a prompt's attachments as base64, beside a body of the usual size.
	maxUpload = 16 << 20
	// uploadPatience is how long a large body waits for others to be stored.
	uploadPatience = 30 * time.Second
	// minEncodedRun is the length from which a run of base64's characters is taken for a file's data.
	minEncodedRun = 64
)

// ReadUpload is [ReadBody] for a request that may have attachments. A large one is read only once there is room for it.
// Unless there is an error, the caller calls release when it has let go of what it decoded from the body. The body's
// memory is gone after that.
func ReadUpload(w http.ResponseWriter, r *http.Request, room *attachment.Room) (_ []byte, release func(), _ error) {
	if r.ContentLength > maxUpload {
		return nil, nil, uploadTooLarge()
	}
	body := &limit.Buffer{Limit: maxUpload}
	leaveRoom, err := readUpload(w, r, room, body)
	release = func() {
		body.Reset()
		if leaveRoom != nil {
			leaveRoom()
		}
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return body.Bytes(), release, nil
}

// readUpload returns leaveRoom if it has taken room, also beside an error.
func readUpload(
	w http.ResponseWriter, r *http.Request, room *attachment.Room, body *limit.Buffer,
) (leaveRoom func(), err error) {
	if r.ContentLength <= maxBody { // An unknown length is -1.
		if err := readUpTo(w, r, body, maxBody+1); err != nil || body.Len() <= maxBody {
			return nil, err
		}
	}
	size := r.ContentLength
	if size < 0 {
		size = maxUpload
	}
	patience, stop := context.WithTimeout(r.Context(), uploadPatience)
	defer stop()
	leaveRoom, err = room.Take(patience, size)
	if err != nil {
		discardBody(w, r)
		return nil, api.CodeTooManyTurns.Errorf("too many attachments are arriving at once; try again shortly")
	}
	err = readUpTo(w, r, body, maxUpload+1)
	if err == nil && sizeWithoutData(body.Bytes()) > maxBody {
		err = uploadTooLarge()
	}
	return leaveRoom, err
}

func uploadTooLarge() error {
	const format = "a request body has at most %d bytes, or %d MiB with the data of its attachments"
	return api.CodeTooLarge.Errorf(format, maxBody, maxUpload>>20)
}

// discardBody lets a client that reads only after it has written get its refusal, and not a broken connection.
func discardBody(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout))
	_, _ = io.CopyN(io.Discard, r.Body, maxUpload) // The refusal is the same whatever came.
}

// readUpTo reads until the body ends or the buffer has that size.
func readUpTo(w http.ResponseWriter, r *http.Request, into *limit.Buffer, size int) error {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	rest := int64(size - into.Len())
	if r.ContentLength >= 0 {
		rest = min(rest, r.ContentLength+1) // This also sizes the buffer of the copy.
	}
	_, err := io.Copy(into, io.LimitReader(r.Body, rest))
	if errors.Is(err, limit.ErrTooLarge) {
		return uploadTooLarge()
	}
	if err != nil {
		return api.CodeInvalidRequest.Errorf("the request body could not be read")
	}
	_ = control.SetReadDeadline(time.Time{}) // Otherwise it would end a long turn's request.
	return nil
}

// sizeWithoutData counts all but long runs of base64. Millions of small values would take far more memory to decode
// than they take as text.
func sizeWithoutData(body []byte) int {
	size, run := len(body), 0
	for _, c := range body {
		isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if isLetter || '0' <= c && c <= '9' || c == '+' || c == '/' || c == '\\' { // Some encoders escape + or /.
			run++
			continue
		}
		if run >= minEncodedRun {
			size -= run
		}
		run = 0
	}
	return size
}
