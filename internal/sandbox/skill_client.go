package sandbox

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
)

// What is copied of one skill.
const (
	maxSkillBytes   = 64 << 20
	maxSkillEntries = 10_000
)

// CopySkill copies a skill's folder into that of a session, and returns where it is within that. Links within the
// folder become what they lead to, and others are left out.
func (c *Client) CopySkill(ctx context.Context, session, name, dir string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	files := &skillFiles{root: root}
	if err := files.add(".", nil); err != nil {
		return "", err
	}
	body, sink := io.Pipe()
	var packing sync.WaitGroup
	defer packing.Wait()
	defer body.Close()
	packing.Go(func() { sink.CloseWithError(files.pack(sink)) })
	route := "/v1/sessions/" + url.PathEscape(session) + "/skills/" + url.PathEscape(name)
	response, err := c.do(ctx, http.MethodPut, route, nil, body)
	if err != nil {
		return "", err
	}
	return path.Join(skillsFolder, name), response.Body.Close()
}

// skillFiles lists the files of a skill.
type skillFiles struct {
	root    *os.Root
	names   []string
	bytes   int64
	entries int
}

// add lists a file, or a folder unless a link has led back to one of the folders above it.
func (f *skillFiles) add(name string, above []fs.FileInfo) error {
	f.entries++
	info, err := f.root.Stat(name)
	switch {
	case f.entries > maxSkillEntries:
		return fmt.Errorf("the skill has more than %d files and folders", maxSkillEntries)
	case err != nil:
		return nil //nolint:nilerr // It is a link that leads nowhere, or out.
	case info.Mode().IsRegular():
		f.names = append(f.names, name)
		f.bytes += info.Size()
	case info.IsDir() && !slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
		return f.addFolder(name, append(above, info))
	}
	if f.bytes > maxSkillBytes {
		return fmt.Errorf("the skill has more than %d MiB", maxSkillBytes>>20)
	}
	return nil
}

func (f *skillFiles) addFolder(name string, above []fs.FileInfo) error {
	entries, err := fs.ReadDir(f.root.FS(), name)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		// A Kubernetes volume keeps its files under such names, and links to them.
		if strings.HasPrefix(entry.Name(), "..") {
			continue
		}
		if err := f.add(path.Join(name, entry.Name()), above); err != nil {
			return err
		}
	}
	return nil
}

func (f *skillFiles) pack(to io.Writer) error {
	buffered := bufio.NewWriterSize(to, 32<<10)
	archive := tar.NewWriter(buffered)
	for _, name := range f.names {
		if err := f.packFile(archive, name); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

func (f *skillFiles) packFile(archive *tar.Writer, name string) error {
	file, err := f.root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Size: info.Size(), Mode: 0o644}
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
