package testbed

import (
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/test/cloudsite"
)

// Site is a running gateway with its log.
type Site struct {
	*cloudsite.Site
	Logs *gbytes.Buffer
}

// StartSite starts a gateway that has memory sync. Without allowSubjects, no login may act for a person.
func StartSite(allowSubjects ...string) *Site {
	ginkgo.GinkgoHelper()
	logs := gbytes.NewBuffer()
	log := slog.New(slog.NewTextHandler(logs, nil))
	site := Must(cloudsite.Start(ginkgo.GinkgoT().TempDir(), log, allowSubjects...))
	ginkgo.DeferCleanup(site.Close)
	return &Site{Site: site, Logs: logs}
}

// HomeOf returns a home whose login is the file "token" in it. Its files are as a Windows editor writes them.
func (s *Site) HomeOf(user string) string {
	home := DirWith("token", s.Issuer.Token(user, nil)+"\r\n")
	login := fmt.Sprintf(`{"siteUrl": %q, "tokenFile": %q}`, s.URL+"/", filepath.Join(home, "token"))
	WriteFile(filepath.Join(home, "cloud.json"), "\ufeff"+login)
	return home
}
