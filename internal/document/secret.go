package document

import (
	"fmt"
	"os"
	"strings"
)

// ReadSecret returns the text of a file that holds one value, without what an editor or a shell has put around it.
func ReadSecret(path string) (string, error) {
	data, err := os.ReadFile(path) //nolint:gosec // The path is a flag, or trusted config.
	return strings.TrimSpace(string(Text(data))), err
}

// ReadToken is [ReadSecret] for a value that must not be empty.
func ReadToken(path string) (string, error) {
	token, err := ReadSecret(path)
	if err == nil && token == "" {
		return "", fmt.Errorf("%s is empty", path)
	}
	return token, err
}
