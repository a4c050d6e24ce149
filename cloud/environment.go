package cloud

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"github.com/oharness/oharness-operator/cloud/composio"
)

// ReadEnvironment sets the options that come from environment variables.
func (o *Options) ReadEnvironment() (err error) {
	o.ComposioKey, o.ComposioURL = os.Getenv(composio.KeyEnv), os.Getenv(composio.BaseURLEnv)
	const usual = "connectors.json"
	if o.ConnectorsFile = os.Getenv("OHARNESS_CONNECTORS_FILE"); o.ConnectorsFile != "" && !filepath.IsAbs(o.ConnectorsFile) {
		return errors.New("OHARNESS_CONNECTORS_FILE must be an absolute path")
	} else if _, err := os.Lstat(usual); err == nil {
		o.ConnectorsFile = cmp.Or(o.ConnectorsFile, usual)
	}
	if o.FreeApps, err = strconv.Atoi(cmp.Or(os.Getenv("OHARNESS_FREE_CONNECTOR_APPS"), "2")); err != nil || o.FreeApps < 0 {
		return errors.New("OHARNESS_FREE_CONNECTOR_APPS must be a number from zero up")
	}
	free, err := strconv.ParseBool(cmp.Or(os.Getenv("OHARNESS_CONNECTORS_FREE"), "0"))
	if err != nil {
		return errors.New("OHARNESS_CONNECTORS_FREE must be 1 or 0")
	} else if free {
		o.FreeApps = -1
	}
	return nil
}
