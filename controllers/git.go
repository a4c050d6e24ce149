package controllers

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
)

// gitVersionsAnnotation on a pod has the resourceVersions of the git Secrets.
const gitVersionsAnnotation = "oharness.dev/gitVersions"

// refreshGitSecrets finds a repository that lacks its credential, and has the kubelet bring a new one into the agent's
// pod now, as refreshKeys does.
func (rec *reconciliation) refreshGitSecrets(ctx context.Context) error {
	names := gitSecretsOf(rec.harness)
	versions := make([]string, len(names))
	for i, name := range names {
		secret, err := rec.references.secret(ctx, rec.key.Namespace, name)
		if err != nil {
			return fmt.Errorf("read a git Secret: %w", err)
		}
		rec.sandbox.Git = cmp.Or(rec.sandbox.Git, gitSecretProblem(name, secret))
		if secret != nil {
			versions[i] = secret.ResourceVersion
		}
	}
	if len(names) == 0 || !rec.facts().Rollout.Pod.Serves() {
		return nil
	}
	return rec.touchPod(ctx, gitVersionsAnnotation, strings.Join(versions, ","))
}

func gitSecretProblem(name string, secret *corev1.Secret) *problem.Problem {
	if secret == nil {
		return problem.Waiting(v1.ReasonSecretNotFound,
			"sandbox.git needs Secret %q, which does not exist; create it. Other commands run", name)
	}
	has := func(key string) bool { return len(bytes.TrimSpace(secret.Data[key])) > 0 }
	if has("token") || has("username") && has("password") {
		return nil
	}
	return problem.Waiting(v1.ReasonKeyNotFound, `sandbox.git needs the key "token", or "username" and "password", `+
		"of Secret %q; set them. Other commands run", name)
}

func gitSecretsOf(harness *v1.Harness) (names []string) {
	if harness.Spec.Sandbox == nil {
		return nil
	}
	for _, repository := range harness.Spec.Sandbox.Git {
		if repository.SecretRef != nil {
			names = append(names, repository.SecretRef.Name)
		}
	}
	return names
}
