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

// maxFileSize limits each file that this package reads.
const maxFileSize = 1 << 20

// tree is a directory that no path or link can escape. Links within it are followed, since that is how Kubernetes
// lays out a volume.
type tree string

// read returns a file's bytes. A file that is absent gives [fs.ErrNotExist].
func (t tree) read(name string) ([]byte, error) {
	root, err := os.OpenRoot(string(t))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return document.ReadFile(root, name, maxFileSize)
}

// readOptional is read for a file that may be absent.
func (t tree) readOptional(name string) ([]byte, error) {
	data, err := t.read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// readText returns a text file for the model to read. Bytes that are not UTF-8 are replaced, not refused.
func (t tree) readText(name string) (string, error) {
	data, err := t.read(name)
	if err != nil {
		return "", err
	}
	if err := document.CheckText(name, data); err != nil {
		return "", err
	}
	return strings.ToValidUTF8(document.UnixText(data), "\uFFFD"), nil
}

// foldersWith returns the folders directly below dir that hold a file of this name. It includes those that cannot be
// looked into, such as a link that leads nowhere, so that reading the file gives the cause.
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
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "lost+found" || entry.Type().IsRegular() {
			continue
		}
		info, err := root.Stat(folder)
		if err != nil {
			folders = append(folders, folder)
			continue
		}
		_, err = root.Lstat(path.Join(folder, file))
		if info.IsDir() && !errors.Is(err, fs.ErrNotExist) {
			folders = append(folders, folder)
		}
	}
	return folders, nil
}

func (t tree) path(name string) string { return filepath.Join(string(t), filepath.FromSlash(name)) }
