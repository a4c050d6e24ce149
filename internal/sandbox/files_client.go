package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"

	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/filetree"
	"github.com/oharness/oharness-operator/internal/limit"
)

// FilesRoot is the name of a session's folder in globs and in the paths of aliases.
const FilesRoot = "sandbox"

const (
	// maxFileRecord bounds what the server says of one file: its paths and its matching lines.
	maxFileRecord = 2 << 20
	maxFoundFiles = 1_000_000
)

// Folder is the files of one session.
type Folder struct {
	Client  *Client
	Session string
	// At is where the caller takes the folder to be in the sandbox, or empty. If it is elsewhere, requests are refused.
	At string
}

// FileSearch says which files to find, and what to tell of each.
type FileSearch struct {
	Glob string
	// Lines may be nil.
	Lines   *regexp.Regexp
	Aliases bool
}

// FoundFile is a file that matches a search's glob, whether or not a line of it matches.
type FoundFile struct {
	Name  string   `json:"name"`
	Paths []string `json:"paths,omitempty"`
	Lines []string `json:"lines,omitempty"`
}

func (f Folder) request(
	ctx context.Context,
	method, route string,
	query url.Values,
	body io.Reader,
) (io.ReadCloser, error) {
	query.Set("at", f.At)
	path := sessionPath(f.Session) + "/" + route + "?" + query.Encode()
	response, err := f.Client.do(ctx, method, path, nil, body)
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Status == http.StatusConflict {
		return nil, document.ErrNotRegular
	}
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// Read returns the bytes of a regular file.
func (f Folder) Read(ctx context.Context, name string) ([]byte, error) {
	body, err := f.request(ctx, http.MethodGet, "file", url.Values{"name": {name}}, nil)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return limit.Read(body, filetree.MaxFile)
}

// Write creates or replaces a file, with its folders.
func (f Folder) Write(ctx context.Context, name string, data []byte) error {
	body, err := f.request(ctx, http.MethodPut, "file", url.Values{"name": {name}}, bytes.NewReader(data))
	_, isRefused := errors.AsType[*Refusal](err)
	switch {
	case err == nil:
		return body.Close()
	case isRefused, errors.Is(err, ErrUnreachable), errors.Is(err, document.ErrNotRegular):
		return err
	}
	return fmt.Errorf("outcome unknown: %w; read the file to see whether it was written", err)
}

// Aliases returns all paths that lead to a file, which need not exist.
func (f Folder) Aliases(ctx context.Context, name string) (paths []string, err error) {
	body, err := f.request(ctx, http.MethodGet, "aliases", url.Values{"name": {name}}, nil)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	err = json.NewDecoder(io.LimitReader(body, maxFileRecord)).Decode(&paths)
	return paths, err
}

// Search visits the files that match, in order, until visit returns an error. It makes one request.
func (f Folder) Search(ctx context.Context, search FileSearch, visit func(FoundFile) error) error {
	query := url.Values{"glob": {search.Glob}}
	if search.Lines != nil {
		query.Set("pattern", search.Lines.String())
	}
	if search.Aliases {
		query.Set("aliases", "true")
	}
	body, err := f.request(ctx, http.MethodGet, "search", query, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	records := bufio.NewScanner(body)
	records.Buffer(nil, maxFileRecord)
	for range maxFoundFiles {
		if !records.Scan() {
			return records.Err()
		}
		var found FoundFile
		if err := json.Unmarshal(records.Bytes(), &found); err != nil {
			return errors.New("the sandbox's reply is cut short or malformed")
		}
		if err := visit(found); err != nil {
			return err
		}
	}
	return fmt.Errorf("the glob matches more than the limit of %d files", maxFoundFiles)
}
