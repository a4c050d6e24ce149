package project

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/oharness/oharness-operator/internal/document"
)

// maxFile is the size of any file that this package reads.
const maxFile = 1 << 20

// tree is a directory out of which no path or link leads. Links within it are followed, since that is how Kubernetes
// lays out a volume.
type tree string

// text returns a file with Unix line ends. A file that is absent gives [fs.ErrNotExist].
func (t tree) text(name string) (string, error) {
	root, err := os.OpenRoot(string(t))
	if err != nil {
		return "", err
	}
	defer root.Close()
	data, err := document.ReadFile(root, name, maxFile)
	return strings.ReplaceAll(string(document.Text(data)), "\r\n", "\n"), err
}

// optionalText is text for a file that may be absent.
func (t tree) optionalText(name string) (string, error) {
	text, err := t.text(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}

// foldersWith returns the folders directly below dir that hold a file of this name.
func (t tree) foldersWith(dir, file string) ([]string, error) {
	root, err := os.OpenRoot(string(t))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer root.Close()
	entries, err := fs.ReadDir(root.FS(), dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var folders []string
	for _, entry := range entries {
		folder := path.Join(dir, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") || entry.Type().IsRegular() {
			continue
		}
		if info, err := root.Stat(folder); err != nil {
			return nil, err
		} else if !info.IsDir() {
			continue
		}
		if _, err := root.Lstat(path.Join(folder, file)); err == nil {
			folders = append(folders, folder)
		}
	}
	return folders, nil
}

func (t tree) path(name string) string { return filepath.Join(string(t), filepath.FromSlash(name)) }
