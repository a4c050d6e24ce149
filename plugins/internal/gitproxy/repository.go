package gitproxy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/document"
)

// tokenUser goes with a token that has no user of its own. GitHub wants this name, and most other hosts take any.
const tokenUser = "x-access-token"

// Repository is one that the sandbox may reach.
type Repository struct {
	URL string `json:"url"`
	// CredentialsDir holds the files "username" and "password", or "token". It is empty for a public repository.
	CredentialsDir string `json:"credentialsDir,omitempty"`
	Push           bool   `json:"push,omitempty"`
}

// Validate checks the field git of a config.
func Validate(repositories []Repository) error {
	listed := map[string]bool{}
	for i, repository := range repositories {
		field := fmt.Sprintf("git[%d]", i)
		_, route, err := repository.locate()
		switch {
		case err != nil:
			return &plugin.FieldError{Field: field + ".url", Problem: err.Error()}
		case listed[route]:
			return &plugin.FieldError{Field: field + ".url", Problem: "names a repository that is already listed"}
		case repository.CredentialsDir != "" && !filepath.IsAbs(repository.CredentialsDir):
			return &plugin.FieldError{Field: field + ".credentialsDir", Problem: "must be an absolute path"}
		}
		listed[route] = true
	}
	return nil
}

// Origins returns the hosts for which git must come to the proxy, such as "https://github.com".
func Origins(repositories []Repository) []string {
	var origins []string
	for _, repository := range repositories {
		if origin, _, err := repository.locate(); err == nil && !slices.Contains(origins, origin) {
			origins = append(origins, origin)
		}
	}
	return origins
}

// locate returns the repository's origin, and the path below which the sandbox asks for it, less any ".git".
func (r Repository) locate() (origin, route string, err error) {
	parsed, err := url.Parse(strings.TrimSuffix(r.URL, "/"))
	switch {
	case err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Hostname() == "":
		return "", "", errors.New("must be an https or http URL")
	case parsed.User != nil:
		return "", "", errors.New("must hold no user or password")
	case strings.ContainsAny(r.URL, "?#"):
		return "", "", errors.New("must have no query or fragment")
	case parsed.Path == "/" || parsed.Path != path.Clean(parsed.Path):
		return "", "", errors.New("must have a repository's path, with no empty or dot segment")
	}
	route = "/" + parsed.Scheme + "/" + parsed.Host + strings.TrimSuffix(parsed.EscapedPath(), ".git")
	return parsed.Scheme + "://" + parsed.Host, route, nil
}

// authorize reads the credential anew, so that it can be rotated.
func (r Repository) authorize(request *http.Request) error {
	if r.CredentialsDir == "" {
		return nil
	}
	values := map[string]string{}
	for _, key := range []string{"username", "password", "token"} {
		value, err := document.ReadSecret(filepath.Join(r.CredentialsDir, key))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		values[key] = value
	}
	password := cmp.Or(values["password"], values["token"])
	if password == "" {
		return errors.New(r.CredentialsDir + " holds neither a password nor a token")
	}
	request.SetBasicAuth(cmp.Or(values["username"], tokenUser), password)
	return nil
}
