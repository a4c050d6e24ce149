package sandbox

import (
	"archive/tar"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
)

// skillsFolder is where a session's folder has the skills that were loaded.
const skillsFolder = ".skills"

// servePutSkill replaces the copy of a skill with the files of a tar archive, once all have arrived.
func (s *Server) servePutSkill(w http.ResponseWriter, r *http.Request) {
	dir, err := s.sessionDir(r.PathValue("session"))
	name := r.PathValue("name")
	if err != nil || !folderName().MatchString(name) {
		refuse(w, http.StatusBadRequest, "the name of the session or the skill cannot be that of a folder")
		return
	}
	skills := filepath.Join(dir, skillsFolder)
	arriving := filepath.Join(skills, "."+rand.Text())
	defer os.RemoveAll(arriving)
	err = unpack(arriving, r.Body)
	if err == nil {
		err = s.replaceSkill(filepath.Join(skills, name), arriving)
	}
	if err != nil {
		_, _ = io.Copy(io.Discard, r.Body) // A client that is still sending would miss the reason.
		refuse(w, http.StatusUnprocessableEntity, nameFullDisk(err).Error())
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func (s *Server) replaceSkill(dir, with string) error {
	s.replacingSkill.Lock()
	defer s.replacingSkill.Unlock()
	if err := removeFolder(dir); err != nil {
		return err
	}
	// In case the session's folder is a repository, this keeps the skills out of its commits.
	ignore := filepath.Join(filepath.Dir(dir), ".gitignore")
	if _, err := os.Lstat(ignore); errors.Is(err, fs.ErrNotExist) {
		if err := os.WriteFile(ignore, []byte("*\n"), 0o600); err != nil {
			return err
		}
	}
	return os.Rename(with, dir)
}

func unpack(dir string, from io.Reader) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	archive := tar.NewReader(from)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = unpackFile(root, header, archive)
		}
		if err != nil {
			return err
		}
	}
}

func unpackFile(root *os.Root, header *tar.Header, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(header.Name), 0o750); err != nil {
		return err
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, header.FileInfo().Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
