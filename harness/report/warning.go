package report

import "fmt"

// Warning is a fault in spite of which a harness serves. It makes a Harness Degraded.
type Warning struct {
	Reason WarningReason `json:"reason"`
	// Name says what the warning is about, where its reason does not: a permission rule, say. It is never a config
	// value of a plugin, or the text of an error.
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
	// WarningBudgetSpent names a budget that refuses model calls, of all callers or of one.
	WarningBudgetSpent WarningReason = "BudgetSpent"
	// WarningRuleMatchesNoTool names a permission rule whose tool does not exist.
	WarningRuleMatchesNoTool WarningReason = "RuleMatchesNoTool"
	// WarningRuleNeedsSubject names an allow rule with a glob, whose tools have no subject for the glob to match.
	WarningRuleNeedsSubject WarningReason = "RuleNeedsSubject"
	// WarningServerUnavailable names a server of tools, such as an MCP server, that cannot be used at present.
	WarningServerUnavailable WarningReason = "ServerUnavailable"
	// WarningIssuerUnavailable says that the issuer of access.oidc cannot be reached.
	WarningIssuerUnavailable WarningReason = "IssuerUnavailable"
	// WarningKeyUnusable names a key of access that opens nothing.
	WarningKeyUnusable WarningReason = "KeyUnusable"
	// WarningToolLeftOut names a tool of a server that is not offered to the model.
	WarningToolLeftOut WarningReason = "ToolLeftOut"
	// WarningSkillSkipped names the folder of a skill that could not be loaded.
	WarningSkillSkipped WarningReason = "SkillSkipped"
	// WarningBundleSkipped names the folder of a bundle that could not be loaded.
	WarningBundleSkipped WarningReason = "BundleSkipped"
)

// Message says what is wrong and what to do about it. It quotes the name, and is empty for a reason that it does not
// know.
func (w Warning) Message() string {
	switch w.Reason {
	case WarningStorageDamaged:
		return "the session database is damaged; restore the volume from a backup, " +
			"or set the database aside as the manual's page on backups describes"
	case WarningStorageLow:
		return "the data volume is nearly full; delete sessions, or raise spec.storage.size"
	case WarningBudgetSpent:
		return fmt.Sprintf("the budget %q is spent, and refuses model calls until its period ends in UTC; "+
			"wait, or raise it in spec.budgets", w.Name)
	case WarningRuleMatchesNoTool:
		return fmt.Sprintf("the permission rule %q matches no tool, and has no effect; "+
			"mend the tool's name, or remove the rule", w.Name)
	case WarningRuleNeedsSubject:
		return fmt.Sprintf("the allow rule %q has no effect, because its tool has no subject for a glob to match; "+
			"remove the glob to allow every call", w.Name)
	case WarningServerUnavailable:
		return fmt.Sprintf("the server %q is unavailable, and its tools with it; the log has the cause", w.Name)
	case WarningIssuerUnavailable:
		return "the issuer of access.oidc is unavailable, so nobody can sign in or use a JWT; the log has the cause"
	case WarningKeyUnusable:
		return fmt.Sprintf("the key %q opens nothing, because it is empty, unreadable or the same as another", w.Name)
	case WarningToolLeftOut:
		return fmt.Sprintf("the tool %q is left out; either its name is taken, or the log has the cause", w.Name)
	case WarningSkillSkipped:
		return fmt.Sprintf("the skill in %q cannot be loaded, and is skipped; the log has the cause", w.Name)
	case WarningBundleSkipped:
		return fmt.Sprintf("the bundle in %q cannot be loaded, and is skipped; the log has the cause", w.Name)
	default:
		return ""
	}
}
