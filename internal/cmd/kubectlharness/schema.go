package kubectlharness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/limit"
)

// maxSchemaFile leaves room for spacing and comments, so that the harness is the one to name the limit of a schema.
const maxSchemaFile = 1 << 20

var errNoOutputSchema = errors.New("this harness is too old for --schema; upgrade its image")

// readSchema reads the file of --schema. Without a path there is no schema.
func readSchema(path string) (api.JSON, error) {
	if path == "" {
		return "", nil
	}
	data, err := readFile(path, maxSchemaFile)
	if errors.Is(err, limit.ErrTooLarge) {
		return "", fmt.Errorf("--schema: %s is %w", path, err)
	}
	if err != nil {
		return "", fmt.Errorf("--schema: %w", err)
	}
	text := bytes.TrimSpace(document.Text(data))
	sorted, err := document.Object(data)
	switch {
	case err != nil:
		return "", fmt.Errorf("--schema: %s %w", path, err)
	case len(text) == 0:
		return "", fmt.Errorf("--schema: %s is empty", path)
	case text[0] == '{' && json.Valid(text): // A model tends to answer in the order of the keys.
		return api.JSON(text), nil
	default:
		return api.JSON(sorted), nil
	}
}

// ensureSessionFor leaves no empty session on a harness that is sure to refuse the turn.
func (c *conversation) ensureSessionFor(ctx context.Context, t *turn) error {
	if t.request.OutputSchema == "" {
		return c.ensureSession(ctx)
	}
	err := c.ensureDurableSession(ctx)
	if errors.Is(err, errNoDurableTurns) {
		return errNoOutputSchema
	}
	return err
}

// withUnknownSchema rewords the refusal of a harness that does not know the field. Any other error stays as it is.
func withUnknownSchema(err error) error {
	if codeOf(err) == api.CodeInvalidRequest && strings.Contains(err.Error(), "outputSchema is unknown") {
		return errNoOutputSchema
	}
	return err
}
