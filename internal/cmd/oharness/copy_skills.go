package oharness

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/oharness/oharness-operator/internal/skillfiles"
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
	source string
}

func (c *skillCopy) run() (err error) {
	c.source, err = skillfiles.Resolve(c.from)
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
	to, err := skillfiles.Resolve(c.to)
	if err != nil {
		return err
	}
	walker := &skillfiles.Walker{Root: c.source, MaxBytes: maxSkillBytes, MaxEntries: maxSkillEntries, Log: c.log}
	for _, skill := range skills {
		target := filepath.Join(to, filepath.Base(skill))
		if skillfiles.IsWithin(target, skill) || skillfiles.IsWithin(c.source, target) {
			return fmt.Errorf("the skills in %s cannot be copied onto themselves", c.from)
		}
		// An earlier run may have been cut short.
		if err := os.RemoveAll(target); err != nil {
			return err
		}
		err := walker.Walk(skill, func(entry skillfiles.Entry) error { return copyEntry(entry, target) })
		if err != nil {
			return fmt.Errorf("copy the skills in %s: %w", c.from, err)
		}
	}
	c.log.Info("the skills are copied", "skills", len(skills), "bytes", walker.Bytes())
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
	file, err := skillfiles.Resolve(filepath.Join(folder, skillFile))
	if errors.Is(err, fs.ErrPermission) {
		c.log.Warn("a folder is left out, since this user cannot read it", "path", folder)
	}
	if err == nil && !skillfiles.IsWithin(file, c.source) {
		c.log.Warn("a skill is left out, since it is a link out of the folder", "path", folder)
		return false
	}
	return err == nil
}

//nolint:gosec // The paths are the user's choice, and the harness may be another user.
func copyEntry(entry skillfiles.Entry, skillTarget string) error {
	target := filepath.Join(skillTarget, entry.Name)
	if entry.Info.IsDir() {
		return os.Mkdir(target, 0o755)
	}
	mode := fs.FileMode(0o644)
	if entry.Info.Mode()&0o111 != 0 {
		mode = 0o755
	}
	source, err := os.Open(entry.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.CopyN(copied, source, entry.Info.Size())
	return errors.Join(err, copied.Close())
}
