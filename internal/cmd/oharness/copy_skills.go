package oharness

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	skillFile       = "SKILL.md"
	maxSkillBytes   = 256 << 20
	maxSkillEntries = 20_000
)

// skillCopy copies skill folders. The copy holds only plain files and folders, which any user can read.
type skillCopy struct {
	from, to string
	log      *slog.Logger

	// source is from, with its links resolved. Nothing outside it is read.
	source  string
	bytes   int64
	entries int
}

func (c *skillCopy) run() (err error) {
	c.source, err = resolvePath(c.from)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the folder of skills %s does not exist", c.from)
	} else if err != nil {
		return err
	}
	skills, err := c.findSkills()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.to, 0o755); err != nil { //nolint:gosec // The harness may be another user.
		return err
	}
	to, err := resolvePath(c.to)
	if err != nil {
		return err
	}
	for _, skill := range skills {
		target := filepath.Join(to, filepath.Base(skill))
		if isWithin(target, skill) || isWithin(c.source, target) {
			return fmt.Errorf("the skills in %s cannot be copied onto themselves", c.from)
		}
		// An earlier run may have been cut short.
		if err := os.RemoveAll(target); err != nil {
			return err
		}
		if err := c.copy(skill, target, nil); err != nil {
			return err
		}
	}
	c.log.Info("the skills are copied", "skills", len(skills), "bytes", c.bytes)
	return nil
}

// findSkills returns the skill folders directly below the source, or else the source if it is one itself.
func (c *skillCopy) findSkills() ([]string, error) {
	if info, err := os.Stat(c.source); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; name the folder that holds the skills", c.from)
	}
	entries, err := os.ReadDir(c.source)
	if err != nil {
		return nil, fmt.Errorf("the folder of skills %s cannot be read: %w", c.from, errors.Unwrap(err))
	}
	var skills []string
	for _, entry := range entries {
		folder := filepath.Join(c.source, entry.Name())
		if !strings.HasPrefix(entry.Name(), ".") && c.isSkill(folder) {
			skills = append(skills, folder)
		}
	}
	switch {
	case len(skills) > 0:
		return skills, nil
	case !c.isSkill(c.source):
		return nil, fmt.Errorf("%s holds no skill: neither it nor a folder directly in it has a readable %s",
			c.from, skillFile)
	case c.source == "/":
		return nil, errors.New("the root of an image cannot be a skill; put the skill into a folder")
	}
	return []string{c.source}, nil
}

func (c *skillCopy) isSkill(folder string) bool {
	file, err := resolvePath(filepath.Join(folder, skillFile))
	if errors.Is(err, fs.ErrPermission) {
		c.log.Warn("a folder is left out, since this user cannot read it", "path", folder)
	}
	if err == nil && !isWithin(file, c.source) {
		c.log.Warn("a skill is left out, since it is a link out of the folder", "path", folder)
		return false
	}
	return err == nil
}

// copy copies a file or folder, and in place of a link what it leads to. The parents are the folders being copied.
func (c *skillCopy) copy(path, target string, parents []string) error {
	c.entries++
	if c.entries > maxSkillEntries {
		return fmt.Errorf("the skills in %s have more than the limit of %d files and folders", c.from, maxSkillEntries)
	}
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrPermission) {
		return err
	}
	isLoop := slices.ContainsFunc(parents, func(parent string) bool { return isWithin(parent, resolved) })
	if err != nil || isLoop || !isWithin(resolved, c.source) {
		c.log.Warn("a link is left out, since it leads nowhere, in a circle or out of the folder", "path", path)
		return nil
	}
	info, err := os.Stat(resolved)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return c.copyFolder(resolved, target, append(parents, resolved))
	case info.Mode().IsRegular():
		return c.copyFile(resolved, target, info)
	}
	c.log.Warn("a special file is left out", "path", path)
	return nil
}

func (c *skillCopy) copyFolder(folder, target string, parents []string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	if err := os.Mkdir(target, 0o755); err != nil { //nolint:gosec // The harness may be another user.
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		// The kubelet keeps a volume's files in folders that begin with two dots, and links to them.
		if name == ".git" || strings.HasPrefix(name, "..") {
			continue
		}
		if err := c.copy(filepath.Join(folder, name), filepath.Join(target, name), parents); err != nil {
			return err
		}
	}
	return nil
}

//nolint:gosec // The paths are the user's choice.
func (c *skillCopy) copyFile(path, target string, info fs.FileInfo) error {
	c.bytes += info.Size()
	if c.bytes > maxSkillBytes {
		return fmt.Errorf("the skills in %s are larger than the limit of %d MiB", c.from, maxSkillBytes>>20)
	}
	mode := fs.FileMode(0o644)
	if info.Mode()&0o111 != 0 {
		mode = 0o755
	}
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.CopyN(copied, source, info.Size())
	return errors.Join(err, copied.Close())
}

func resolvePath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func isWithin(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
