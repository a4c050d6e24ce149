package memory

import (
	"maps"
	"slices"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/internal/lineage"
)

// maxHistory bounds the digests in a history. Past it, a restore still loses no text, but may bring back deleted notes.
const maxHistory = 1000

// synced is what both sides last agreed on, and how they got there.
type synced struct {
	// Owner is the gateway's origin and the verified user.
	Owner    string  `json:"owner"`
	Store    string  `json:"store"`
	Revision string  `json:"revision,omitempty"`
	Base     digests `json:"base"`
	// History has the earlier agreements, newest first.
	History []agreement `json:"history,omitempty"`
}

// agreement is an earlier revision. Undo turns the base that followed it into its own; an empty digest is no note.
type agreement struct {
	Revision string  `json:"revision"`
	Undo     digests `json:"undo,omitempty"`
}

// after returns what is agreed once both sides hold a memory.
func (s synced) after(memory wire.Memory) synced {
	next := synced{Owner: s.Owner, Store: memory.Store, Revision: memory.Revision, Base: digestsOf(memory.Notes)}
	undo := digests{}
	for _, base := range []digests{s.Base, next.Base} {
		for name := range base {
			if s.Base[name] != next.Base[name] {
				undo[name] = s.Base[name]
			}
		}
	}
	next.History = trimHistory(slices.Concat([]agreement{{Revision: s.Revision, Undo: undo}}, s.History))
	return next
}

func trimHistory(history []agreement) []agreement {
	size := 0
	for i, earlier := range history {
		size += max(1, len(earlier.Undo))
		if size > maxHistory {
			return history[:i]
		}
	}
	return history
}

// isAncestorOf reports whether the gateway's memory has grown out of the last agreement, so that all in which it
// differs is a change that somebody made.
func (s synced) isAncestorOf(remote wire.Memory) bool {
	if s.Revision == "" || s.Store != remote.Store {
		return false
	}
	if remote.Lineage != nil {
		return descends(remote, s.Revision)
	}
	// With a gateway that keeps no lineage, only a revision that comes back shows a restore.
	return s.Revision == remote.Revision || s.newestCommonAncestor(remote) < 0
}

// newestCommonAncestor returns the index of the newest earlier agreement from which the gateway's memory descends, or
// -1.
func (s synced) newestCommonAncestor(remote wire.Memory) int {
	return slices.IndexFunc(s.History, func(earlier agreement) bool { return descends(remote, earlier.Revision) })
}

func descends(remote wire.Memory, revision string) bool {
	return revision != "" && (revision == remote.Revision || lineage.Includes(remote.Lineage, revision))
}

// baseFor returns the base of a merge with the gateway's memory. If the gateway has lost the last agreement, it is the
// newest that it still has, or none. A note that the gateway holds as it was agreed at any time since is merely old.
func (s synced) baseFor(remote wire.Memory) digests {
	if s.isAncestorOf(remote) {
		return s.Base
	}
	shared := s.newestCommonAncestor(remote)
	lost := s.History
	if shared >= 0 {
		lost = s.History[:shared+1]
	}
	theirs := digestsOf(remote.Notes)
	oldest, outdated := digests{}, digests{}
	for _, step := range slices.Concat([]agreement{{Undo: s.Base}}, lost) {
		for name, digest := range step.Undo {
			oldest[name] = digest
			if digest == theirs[name] {
				outdated[name] = digest
			}
		}
	}
	if shared < 0 {
		return outdated
	}
	maps.Copy(oldest, outdated)
	return oldest
}
