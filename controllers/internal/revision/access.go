package revision

import (
	"bytes"
	"cmp"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/internal/document"
)

const (
	// HomeDir is where a pod has the home's files.
	HomeDir = "/etc/oharness"
	// KeysDir is where a pod has the Secret with the named keys.
	KeysDir = "/var/run/oharness/keys"

	clientSecretKey = "oidc-client-secret" //nolint:gosec // It is the name of a file.
)

// accessOf returns nil for a Harness without access, whose settings an image that does not know it thus still takes.
func accessOf(access *v1.Access) *config.Access {
	if access == nil {
		return nil
	}
	settings := &config.Access{
		URL: access.URL, OIDC: oidcOf(access.OIDC),
		Users: texts(access.Users), Approvers: texts(access.Approvers), Admins: texts(access.Admins),
	}
	if access.KeysSecretRef != nil {
		settings.KeysDir = KeysDir
	}
	return settings
}

func oidcOf(oidc *v1.OIDC) *config.OIDC {
	if oidc == nil {
		return nil
	}
	settings := &config.OIDC{
		Issuer: oidc.Issuer, ClientID: oidc.ClientID, UsernameClaim: oidc.UsernameClaim, GroupsClaim: oidc.GroupsClaim,
	}
	if oidc.ClientSecretRef != nil {
		settings.ClientSecretFile = HomeDir + "/" + clientSecretKey
	}
	return settings
}

func (r *renderer) addAccess() *problem.Problem {
	access := r.Harness.Spec.Access
	if access == nil {
		return nil
	}
	return cmp.Or(r.addKeys(access.KeysSecretRef), r.addClientSecret(access.OIDC))
}

// addKeys takes the Secret's name and none of its keys, or a rollback would bring a revoked one back. A Secret that is
// missing holds nothing up, since deleting it is a way to revoke.
func (r *renderer) addKeys(ref *v1.LocalReference) *problem.Problem {
	if ref == nil {
		return nil
	}
	r.content.KeysSecret = ref.Name
	if secret := r.Secrets[ref.Name]; secret != nil && secret.Immutable != nil && *secret.Immutable {
		const format = "Secret %q of access.keysSecretRef is immutable, so a pod would never see a key revoked; " +
			"put the keys into a mutable Secret of another name, and name that"
		return problem.Stalling(v1.ReasonKeysSecretImmutable, format, ref.Name)
	}
	return nil
}

// addClientSecret copies it like a plugin's config, so that sign-on survives the loss of its source.
func (r *renderer) addClientSecret(oidc *v1.OIDC) *problem.Problem {
	if oidc == nil || oidc.ClientSecretRef == nil {
		return nil
	}
	ref := oidc.ClientSecretRef
	secret := r.Secrets[ref.Name]
	if secret == nil {
		return problem.Waiting(v1.ReasonSecretNotFound,
			"access.oidc.clientSecretRef needs Secret %q, which does not exist; create it", ref.Name)
	}
	value := bytes.TrimSpace(document.Text(secret.Data[ref.Key]))
	if len(value) == 0 {
		return problem.Waiting(v1.ReasonKeyNotFound,
			"access.oidc.clientSecretRef needs key %q of Secret %q, which is missing or empty; set it",
			ref.Key, ref.Name)
	}
	r.addHome(clientSecretKey, clientSecretKey, value)
	return nil
}
