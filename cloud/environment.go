package cloud

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"github.com/oharness/oharness-operator/cloud/composio"
)

// defaultConnectorsFile is read from the working directory, if it is there.
const defaultConnectorsFile = "connectors.json"

// ReadEnvironment sets the options that come from environment variables.
func (o *Options) ReadEnvironment() (err error) {
	o.ComposioKey = os.Getenv(composio.KeyEnv)
	o.ComposioURL = os.Getenv(composio.BaseURLEnv)
	o.ConnectorsFile = os.Getenv("OHARNESS_CONNECTORS_FILE")
	if o.ConnectorsFile != "" && !filepath.IsAbs(o.ConnectorsFile) {
		return errors.New("OHARNESS_CONNECTORS_FILE must be an absolute path")
	}
	if _, err := os.Lstat(defaultConnectorsFile); err == nil {
		o.ConnectorsFile = cmp.Or(o.ConnectorsFile, defaultConnectorsFile)
	}
	o.FreeApps, err = strconv.Atoi(cmp.Or(os.Getenv("OHARNESS_FREE_CONNECTOR_APPS"), "2"))
	if err != nil || o.FreeApps < 0 {
		return errors.New("OHARNESS_FREE_CONNECTOR_APPS must be a number from zero up")
	}
	unlimited, err := strconv.ParseBool(cmp.Or(os.Getenv("OHARNESS_CONNECTORS_FREE"), "0"))
	if err != nil {
		return errors.New("OHARNESS_CONNECTORS_FREE must be 1 or 0")
	}
	if unlimited {
		o.FreeApps = -1
	}
	return nil
}
