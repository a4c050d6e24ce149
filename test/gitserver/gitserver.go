// Package gitserver serves real repositories to real git, through "git http-backend".
package gitserver

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Server is an [http.Handler] for the repositories below a folder. All of them take pushes.
type Server struct {
	// Dir holds the repositories.
	Dir string
	// Password is what each request must bear, by basic authentication. If it is empty, anyone is served.
	Password string
	// Username is checked unless it is empty.
	Username string
}

// Create makes a repository, such as "acme/shop.git", whose branch main has one commit with these files.
func (s *Server) Create(ctx context.Context, name string, files map[string]string) error {
	tree, err := os.MkdirTemp("", "gitserver")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tree)
	for path, content := range files {
		file := filepath.Join(tree, path)
		if err := os.MkdirAll(filepath.Dir(file), 0o750); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Join(s.Dir, name), 0o750); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"init", "--bare", "--initial-branch=main"},
		{"config", "http.receivepack", "true"},
		{"--work-tree", tree, "add", "--all"},
		{"--work-tree", tree, "commit", "--allow-empty", "--message", "Begin"},
	} {
		if _, err := s.Git(ctx, name, args...); err != nil {
			return err
		}
	}
	return nil
}

// Git runs git in a repository and returns its output, as for "show main:README.md".
func (s *Server) Git(ctx context.Context, name string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir = filepath.Join(s.Dir, name)
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, output)
	}
	return string(output), nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	username, password, _ := r.BasicAuth()
	if s.Password != "" && (password != s.Password || s.Username != "" && username != s.Username) {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "wrong credentials", http.StatusUnauthorized)
		return
	}
	git, err := exec.LookPath("git")
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	// CGI needs the length of a body, which git does not state for a large push.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	sized := r.Clone(r.Context())
	sized.Body = io.NopCloser(bytes.NewReader(body))
	sized.ContentLength = int64(len(body))
	sized.TransferEncoding = nil
	backend := cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Dir: s.Dir,
		Env: []string{"GIT_PROJECT_ROOT=" + s.Dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1"},
	}
	backend.ServeHTTP(w, sized)
}
