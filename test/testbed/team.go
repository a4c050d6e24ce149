package testbed

import (
	"context"
	"crypto/rand"
	"path/filepath"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/plugins"
)

// Team is a harness with "access" and the built-ins, served on loopback. Every named key is a user.
type Team struct {
	*harness.Harness
	url, token, keysDir string
}

// StartTeam starts a harness with the options and "access".
func StartTeam(ctx context.Context, options harness.Options) Team {
	ginkgo.GinkgoHelper()
	team := Team{token: rand.Text(), keysDir: ginkgo.GinkgoT().TempDir()}
	settings := *options.Settings
	settings.Access = &config.Access{KeysDir: team.keysDir, Users: []string{"key:*"}}
	options.Settings = &settings
	team.Harness = Must(plugins.New(ctx, options))
	ginkgo.DeferCleanup(team.Close)
	team.url = Serve(team.Handler(harness.HandlerOptions{Token: func() string { return team.token }}))
	return team
}

// Member is one caller of a team, over HTTP.
type Member struct {
	*client.Client
}

// Member makes a key, and returns the caller "key:NAME".
func (t Team) Member(name string) Member {
	ginkgo.GinkgoHelper()
	key := rand.Text()
	WriteFile(filepath.Join(t.keysDir, name), key)
	member := Member{&client.Client{URL: t.url, Token: key}}
	gomega.Eventually(member.Pages).WithArguments(context.Background()).ShouldNot(gomega.BeNil())
	return member
}

// TokenHolder returns the caller "token".
func (t Team) TokenHolder() Member { return Member{&client.Client{URL: t.url, Token: t.token}} }

// Say runs an unattended turn that has to succeed in a new session, and returns the reply.
func (m Member) Say(ctx context.Context, text string) string {
	ginkgo.GinkgoHelper()
	session := Must(m.CreateSession(ctx, api.SessionSettings{}))
	turn := Must(m.Run(ctx, session.ID, api.TurnRequest{Text: text}))
	gomega.Expect(turn.Error).NotTo(gomega.HaveOccurred())
	return turn.Text
}

// RunUntilQuestion starts an interactive turn in a new session. It returns the turn's first question, and a channel
// that gets the turn when it has ended.
func (m Member) RunUntilQuestion(ctx context.Context, text string) (api.Interaction, <-chan api.Turn) {
	ginkgo.GinkgoHelper()
	session := Must(m.CreateSession(ctx, api.SessionSettings{}))
	ended := make(chan api.Turn, 1)
	go func() {
		turn, _ := m.Run(ctx, session.ID, api.TurnRequest{Text: text, Interactive: true})
		ended <- turn
	}()
	var question api.Interaction
	gomega.Eventually(m.Interactions).WithArguments(ctx).
		Should(gomega.ContainElement(gomega.HaveField("SessionID", session.ID), &question))
	return question, ended
}
