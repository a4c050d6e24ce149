package sandbox

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/oharness/oharness-operator/internal/skillfiles"
)

// What is copied of one skill.
const (
	maxSkillBytes   = 64 << 20
	maxSkillEntries = 10_000
)

// CopySkill copies a skill's folder into that of a session, and returns where it is within that. Links within the
// folder become what they lead to, and others are left out.
func (c *Client) CopySkill(ctx context.Context, session, name, dir string) (string, error) {
	dir, err := skillfiles.Resolve(dir)
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	files, err := listSkill(dir)
	if err != nil {
		return "", err
	}
	body, sink := io.Pipe()
	var packing sync.WaitGroup
	defer packing.Wait()
	defer body.Close()
	packing.Go(func() { sink.CloseWithError(pack(sink, root, files)) })
	route := sessionPath(session) + "/skills/" + url.PathEscape(name)
	response, err := c.do(ctx, http.MethodPut, route, nil, body)
	if err != nil {
		return "", err
	}
	return path.Join(skillsFolder, name), response.Body.Close()
}

func listSkill(dir string) (files []skillfiles.Entry, err error) {
	walker := &skillfiles.Walker{
		Root: dir, MaxBytes: maxSkillBytes, MaxEntries: maxSkillEntries, Log: slog.New(slog.DiscardHandler),
	}
	err = walker.Walk(dir, func(entry skillfiles.Entry) error {
		if !entry.Info.IsDir() {
			files = append(files, entry)
		}
		return nil
	})
	return files, err
}

func pack(to io.Writer, root *os.Root, files []skillfiles.Entry) error {
	buffered := bufio.NewWriterSize(to, 32<<10)
	archive := tar.NewWriter(buffered)
	for _, file := range files {
		if err := packFile(archive, root, file); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

// packFile reads through the root, in case a link has taken the file's place since it was listed.
func packFile(archive *tar.Writer, root *os.Root, entry skillfiles.Entry) error {
	name, err := filepath.Rel(root.Name(), entry.Path)
	if err != nil {
		return err
	}
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: entry.Name, Size: info.Size(), Mode: 0o644}
	if info.Mode()&0o111 != 0 || isProgram(file) {
		header.Mode = 0o755
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.CopyN(archive, file, header.Size)
	return err
}

// isProgram goes by the content, since the files of a ConfigMap have no executable bit.
func isProgram(file io.ReaderAt) bool {
	const elf = "\x7fELF"
	start := make([]byte, len(elf))
	_, _ = file.ReadAt(start, 0) // A shorter file leaves zeros.
	return bytes.HasPrefix(start, []byte("#!")) || string(start) == elf
}
