package revision

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/internal/document"
)

// Config reads a plugin's config from the Secret that its entry names, which is nil when there is none of that name.
// It also returns where the config is, in words for a message.
func Config(entry v1.RuntimePlugin, secret *corev1.Secret) (config json.RawMessage, source string, _ *problem.Problem) {
	ref := entry.ConfigSecretRef
	source = fmt.Sprintf("Secret %q", ref.Name)
	if secret == nil {
		return nil, source, problem.Waiting(v1.ReasonSecretNotFound,
			"plugin %q needs %s, which does not exist; create it", entry.ID, source)
	}
	keys := []string{ref.Key}
	if ref.Key == "" {
		keys = []string{"config.json", "config.yaml", "config.yml"}
	}
	keys = slices.DeleteFunc(keys, func(key string) bool {
		_, present := secret.Data[key]
		return !present
	})
	var err error
	switch {
	case len(keys) == 0 && ref.Key != "":
		return nil, source, problem.Waiting(v1.ReasonKeyNotFound,
			"plugin %q needs key %q of %s, which has no such key; add it", entry.ID, ref.Key, source)
	case len(keys) == 0:
		config, err = objectFromKeys(secret.Data)
	case len(keys) == 1:
		source += fmt.Sprintf(", key %q", keys[0])
		config, err = document.Object(secret.Data[keys[0]])
	default:
		err = fmt.Errorf("is ambiguous: there are the keys %s, and configSecretRef.key names none",
			strings.Join(keys, " and "))
	}
	if err != nil {
		return nil, source, problem.Stalling(v1.ReasonConfigInvalid,
			"the config of plugin %q in %s %v; mend the Secret", entry.ID, source, err)
	}
	return config, source, nil
}

func objectFromKeys(data map[string][]byte) (json.RawMessage, error) {
	values := map[string]string{}
	var binary []string
	for key, value := range data {
		values[key] = strings.TrimRight(string(document.Text(value)), "\r\n")
		if !utf8.ValidString(values[key]) {
			binary = append(binary, key)
		}
	}
	if len(binary) > 0 {
		return nil, fmt.Errorf("has a key, %q, that is not text", slices.Min(binary))
	}
	return json.Marshal(values)
}
