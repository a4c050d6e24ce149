// Package webhook reads the deliveries of a HarnessTrigger: it verifies them, and evaluates the trigger's expressions.
// It does not talk to the cluster.
package webhook

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
)

// timestampTolerance is how far a signed time may be from ours.
const timestampTolerance = 5 * time.Minute

// Request is a delivery as it came.
type Request struct {
	Header http.Header
	Body   []byte
}

// Key returns what a webhook's deliveries are verified with. The Secret is nil if it does not exist.
func Key(hook *v1.TriggerWebhook, secret *corev1.Secret) ([]byte, *problem.Problem) {
	name := hook.SecretRef.Name
	if secret == nil {
		return nil, problem.Waiting(v1.ReasonSecretNotFound, "there is no Secret %q; create it with the key %q",
			name, v1.TokenKey)
	}
	stored, present := secret.Data[v1.TokenKey]
	if !present {
		return nil, problem.Waiting(v1.ReasonKeyNotFound, "Secret %q has no key %q", name, v1.TokenKey)
	}
	key := []byte(strings.TrimSpace(string(stored)))
	if hook.Type == v1.WebhookStandard {
		var err error
		key, err = base64.StdEncoding.DecodeString(strings.TrimPrefix(string(key), "whsec_"))
		if err != nil {
			return nil, problem.Stalling(v1.ReasonTokenInvalid,
				"the token in Secret %q must be base64, with or without whsec_ before it", name)
		}
	}
	if len(key) == 0 {
		return nil, problem.Stalling(v1.ReasonTokenInvalid, "the token in Secret %q is empty", name)
	}
	return key, nil
}

// Verify reports whether the sender has the key. Nobody has an empty one.
func (r Request) Verify(kind v1.WebhookType, key []byte, now time.Time) bool {
	// Every type pays for one pass over the body, so that the time of a refusal says little of the trigger.
	mac := hmac.New(sha256.New, key)
	if kind == v1.WebhookStandard {
		mac.Write([]byte(r.Header.Get("Webhook-Id") + "." + r.Header.Get("Webhook-Timestamp") + "."))
	}
	mac.Write(r.Body)
	signature := mac.Sum(nil)
	if len(key) == 0 {
		return false
	}
	switch kind {
	case v1.WebhookGitHub:
		return equal(r.Header.Get("X-Hub-Signature-256"), "sha256="+hex.EncodeToString(signature))
	case v1.WebhookGitLab:
		return equal(r.Header.Get("X-Gitlab-Token"), string(key))
	case v1.WebhookBearer:
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		return strings.EqualFold(scheme, "Bearer") && equal(token, string(key))
	case v1.WebhookStandard:
		wanted := "v1," + base64.StdEncoding.EncodeToString(signature)
		offered := strings.Fields(r.Header.Get("Webhook-Signature"))
		signed := slices.ContainsFunc(offered, func(one string) bool { return equal(one, wanted) })
		return signed && r.ID(kind) != "" && isRecent(r.Header.Get("Webhook-Timestamp"), now)
	default:
		return false
	}
}

// equal takes a time that tells neither the content nor the length of what is wanted.
func equal(offered, wanted string) bool {
	a, b := sha256.Sum256([]byte(offered)), sha256.Sum256([]byte(wanted))
	return hmac.Equal(a[:], b[:])
}

func isRecent(timestamp string, now time.Time) bool {
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	return err == nil && now.Sub(time.Unix(seconds, 0)).Abs() <= timestampTolerance
}

// ID returns what the sender calls the delivery, each time that it sends it. It may be empty.
func (r Request) ID(kind v1.WebhookType) string {
	switch kind {
	case v1.WebhookGitHub:
		return r.Header.Get("X-Github-Delivery")
	case v1.WebhookStandard:
		return r.Header.Get("Webhook-Id")
	default:
		return cmp.Or(r.Header.Get("Idempotency-Key"), r.Header.Get("Webhook-Id"))
	}
}

// IsPing reports whether GitHub only tries out a new hook.
func (r Request) IsPing(kind v1.WebhookType) bool {
	return kind == v1.WebhookGitHub && r.Header.Get("X-Github-Event") == "ping"
}
