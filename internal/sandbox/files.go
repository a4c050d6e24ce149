package sandbox

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/renameio/v2"

	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/filetree"
)

func (s *Server) routeFiles() {
	s.routes.HandleFunc("GET /v1/sessions/{session}/file", s.inFolder(readFile))
	s.routes.HandleFunc("PUT /v1/sessions/{session}/file", s.inFolder(writeFile))
	s.routes.HandleFunc("GET /v1/sessions/{session}/aliases", s.inFolder(listAliases))
	s.routes.HandleFunc("GET /v1/sessions/{session}/search", s.inFolder(searchFiles))
}

// inFolder gives a handler the session's folder, out of which no path or link leads.
func (s *Server) inFolder(handle func(http.ResponseWriter, *http.Request, *os.Root) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		root, err := s.openFolder(r.PathValue("session"), r.URL.Query().Get("at"))
		if err == nil {
			defer root.Close()
			err = handle(w, r, root)
		}
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		switch {
		case errors.Is(err, document.ErrNotRegular):
			refuse(w, http.StatusConflict, err.Error())
		case err != nil:
			refuse(w, http.StatusUnprocessableEntity, err.Error())
		}
	}
}

// openFolder opens a session's folder. If the client says where it takes the folder to be, that must be so.
func (s *Server) openFolder(session, at string) (*os.Root, error) {
	dir, err := s.sessionDir(session)
	if err != nil {
		return nil, err
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	dir = filetree.RealPath(dir)
	if at != "" && filetree.RealPath(at) != dir {
		return nil, errors.New("an absolute path must lie in this session's folder, " + dir)
	}
	return os.OpenRoot(dir)
}

func readFile(w http.ResponseWriter, r *http.Request, root *os.Root) error {
	data, err := document.ReadFile(root, r.URL.Query().Get("name"), filetree.MaxFile)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = w.Write(data) //nolint:gosec // No browser is a client, and one that has gone needs no reply.
	return nil
}

// writeFile writes a file whole or not at all. A file keeps its mode, and a link to one stays a link.
func writeFile(w http.ResponseWriter, r *http.Request, root *os.Root) error {
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, filetree.MaxFile))
	if err != nil {
		return err
	}
	name := r.URL.Query().Get("name")
	info, err := root.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = root.MkdirAll(path.Dir(name), 0o755)
	case err != nil:
	case !info.Mode().IsRegular():
		err = document.ErrNotRegular
	default:
		name, err = filepath.Rel(root.Name(), filetree.RealPath(filepath.Join(root.Name(), name)))
	}
	if err != nil {
		return err
	}
	return renameio.WriteFile(name, data, 0o644, renameio.WithRoot(root))
}

func findAliases(r *http.Request, root *os.Root) (*filetree.Aliases, error) {
	return filetree.FindAliases(r.Context(), map[string]string{FilesRoot: root.Name()})
}

func listAliases(w http.ResponseWriter, r *http.Request, root *os.Root) error {
	aliases, err := findAliases(r, root)
	if err != nil {
		return err
	}
	reply(w, http.StatusOK, aliases.PathsOf(FilesRoot, r.URL.Query().Get("name")))
	return nil
}

// searchFiles sends a line for each file, for as long as the client reads.
func searchFiles(w http.ResponseWriter, r *http.Request, root *os.Root) (err error) {
	query := r.URL.Query()
	if !doublestar.ValidatePattern(query.Get("glob")) {
		return doublestar.ErrBadPattern
	}
	var wanted *regexp.Regexp
	if query.Has("pattern") {
		wanted, err = regexp.Compile(query.Get("pattern"))
		if err != nil {
			return err
		}
	}
	var aliases *filetree.Aliases
	if query.Has("aliases") {
		aliases, err = findAliases(r, root)
		if err != nil {
			return err
		}
	}
	out := json.NewEncoder(w)
	// The walk fails only when the client has gone.
	_ = filetree.Walk(r.Context(), root.FS(), FilesRoot, query.Get("glob"), func(name string) error {
		found := FoundFile{Name: name}
		if aliases != nil {
			found.Paths = aliases.PathsOf(FilesRoot, name)
		}
		if wanted != nil {
			found.Lines = firstMatches(root, name, wanted)
		}
		return out.Encode(found)
	})
	return nil
}

// firstMatches stops once it has more than a result can hold.
func firstMatches(root *os.Root, name string, wanted *regexp.Regexp) (lines []string) {
	data, _ := document.ReadFile(root, name, filetree.MaxFile) // What cannot be read has no lines.
	size := 0
	for line := range filetree.MatchingLines(data, wanted) {
		lines = append(lines, line)
		size += len(line)
		if size > filetree.MaxOutput {
			break
		}
	}
	return lines
}
