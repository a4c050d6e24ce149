package report

import "fmt"

// Warning is a fault in spite of which a harness serves. It makes a Harness Degraded.
type Warning struct {
	Reason WarningReason `json:"reason"`
	// Name says what the warning is about, where its reason does not: a permission rule, say. It is never a config value
	// of a plugin, or the text of an error.
	Name string `json:"name,omitempty"`
}

// WarningReason is the kind of a [Warning].
type WarningReason string

// The kinds of warning.
const (
	// WarningStorageDamaged means that a part of the session database cannot be read.
	WarningStorageDamaged WarningReason = "StorageDamaged"
	// WarningStorageLow means that the data volume is nearly full, or full.
	WarningStorageLow WarningReason = "StorageLow"
	// WarningRuleMatchesNoTool names a permission rule whose tool does not exist.
	WarningRuleMatchesNoTool WarningReason = "RuleMatchesNoTool"
	// WarningRuleNeedsSubject names an allow rule with a glob, whose tools have no subject for the glob to match.
	WarningRuleNeedsSubject WarningReason = "RuleNeedsSubject"
)

// Message says what is wrong and what to do about it. It quotes the name, and is empty for a reason that it does not know.
func (w Warning) Message() string {
	switch w.Reason {
	case WarningStorageDamaged:
		return "the session database is damaged; restore the volume from a backup, or set the database aside as the manual's page on operations describes"
	case WarningStorageLow:
		return "the data volume is nearly full; delete sessions, or raise spec.storage.size"
	case WarningRuleMatchesNoTool:
		return fmt.Sprintf("the permission rule %q matches no tool, and has no effect; mend the tool's name, or remove the rule", w.Name)
	case WarningRuleNeedsSubject:
		return fmt.Sprintf("the allow rule %q has no effect, because its tool has no subject for a glob to match; remove the glob to allow every call", w.Name)
	default:
		return ""
	}
}
