package memory

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"

	"github.com/oharness/oharness-operator/cloud/wire"
)

// digests stands for a set of notes at one time, by name.
type digests map[string]string

func digestOf(note wire.Note) string {
	if note == (wire.Note{}) {
		return ""
	}
	sum := sha256.Sum256([]byte(note.Description + "\n" + note.Text))
	return hex.EncodeToString(sum[:12])
}

func digestsOf(notes wire.Notes) digests {
	all := digests{}
	for name, note := range notes {
		all[name] = digestOf(note)
	}
	return all
}

// merge joins two sets that were both once base. A change beats a deletion. Where both changed a note, theirs is kept
// under a name that depends on its content alone, so that merging again adds nothing.
func merge(base digests, ours, theirs wire.Notes) wire.Notes {
	merged, either := wire.Notes{}, wire.Notes{}
	maps.Copy(either, ours)
	maps.Copy(either, theirs)
	for name := range either {
		kept := ours[name]
		our, their := digestOf(ours[name]), digestOf(theirs[name])
		switch {
		case our == their || their == base[name]:
		case our == base[name] || our == "":
			kept = theirs[name]
		case their != "":
			merged[fmt.Sprintf("%.46s-conflict-%.8s", name, their)] = theirs[name]
		}
		if kept != (wire.Note{}) {
			merged[name] = kept
		}
	}
	return merged
}
