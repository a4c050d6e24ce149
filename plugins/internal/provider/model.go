package provider

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// Model is an entry of a config's models.
type Model struct {
	plugin.Model
	ReasoningEffort string                     `json:"reasoningEffort"`
	ThinkingBudget  int                        `json:"thinkingBudget"`
	MaxOutputTokens int                        `json:"maxOutputTokens"`
	Headers         Headers                    `json:"headers"`
	Body            map[string]json.RawMessage `json:"body"`

	// fields is a JSON object with the fields of Body, and those that the options become.
	fields []byte
	// secrets has the values of Headers, and the strings in Body.
	secrets []string
}

// Fields are top-level fields of a request's body.
type Fields map[string]any

func (c *Config) validateModels(fieldsOf func(Model) (Fields, error)) error {
	seen := map[string]bool{}
	for i := range c.Models {
		model := &c.Models[i]
		if model.ID == "" || seen[model.ID] || model.ContextWindow < 0 {
			const problem = "need an id of their own each, and no negative contextWindow"
			return &plugin.FieldError{Field: "models", Problem: problem}
		}
		seen[model.ID] = true
		err := model.validate(c.Platform)
		if err == nil {
			err = model.encodeFields(fieldsOf)
		}
		if err != nil {
			return below(fmt.Sprintf("models[%d]", i), err)
		}
	}
	return nil
}

func (m *Model) validate(cloud string) error {
	efforts := []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
	switch {
	case !m.Price.Valid():
		return &plugin.FieldError{Field: "price", Problem: "must have numbers from 0 to 1000000"}
	case m.MaxOutputTokens < 0:
		return &plugin.FieldError{Field: "maxOutputTokens", Problem: "must not be negative"}
	case m.ReasoningEffort != "" && !slices.Contains(efforts, m.ReasoningEffort):
		return &plugin.FieldError{Field: "reasoningEffort", Problem: "must be one of " + strings.Join(efforts, ", ")}
	}
	return m.Headers.validate(cloud)
}

func (m *Model) encodeFields(fieldsOf func(Model) (Fields, error)) error {
	fields, err := fieldsOf(*m)
	if err != nil {
		return err
	}
	m.secrets = m.Headers.secrets()
	for name, value := range m.Body {
		if lower := strings.ToLower(name); isOwnField(lower) {
			return &plugin.FieldError{Field: "body", Problem: "cannot set " + lower}
		}
		if _, taken := fields[name]; taken {
			return &plugin.FieldError{Field: "body", Problem: "cannot set " + name + ", since another option does"}
		}
		fields[name] = value
		var decoded any
		_ = json.Unmarshal(value, &decoded) // It is a part of a config that has been decoded.
		m.secrets = append(m.secrets, secretsIn(decoded)...)
	}
	m.fields, err = json.Marshal(fields)
	return err
}

// isOwnField says whether a field carries the conversation, or decides the form of the reply, in one of the APIs.
func isOwnField(name string) bool {
	switch name {
	case "model", "messages", "input", "system", "instructions", "tools", "stream", "stream_options", "n", "store",
		"background", "conversation", "previous_response_id", "prompt_cache_key", "anthropic_version":
		return true
	}
	return false
}

func secretsIn(value any) (secrets []string) {
	switch value := value.(type) {
	case string:
		if len(value) >= minQuerySecret {
			return []string{value}
		}
	case []any:
		for _, element := range value {
			secrets = append(secrets, secretsIn(element)...)
		}
	case map[string]any:
		for _, element := range value {
			secrets = append(secrets, secretsIn(element)...)
		}
	}
	return secrets
}

// Without returns the model with one field fewer in its requests.
func (m Model) Without(name string) Model {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(m.fields, &fields) // They were encoded from a map.
	delete(fields, name)
	m.fields, _ = json.Marshal(fields)
	return m
}

// Encode returns head, which is a struct, as a JSON object that also has the model's fields.
func (m Model) Encode(head any) ([]byte, error) {
	encoded, err := json.Marshal(head)
	if err != nil {
		return nil, err
	}
	return joinObjects(encoded, m.fields), nil
}
