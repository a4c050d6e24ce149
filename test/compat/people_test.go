//go:build compat

package compat_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/binary"
	"github.com/oharness/oharness-operator/test/compat/release"
	"github.com/oharness/oharness-operator/test/fakecomposio"
	"github.com/oharness/oharness-operator/test/fakeissuer"
	"github.com/oharness/oharness-operator/test/testbed"
)

func describePeople(r release.Release) {
	const (
		saveNote = `/call memory {"action": "save", "name": %[1]q, "description": "A note", "text": %[1]q}`
		readNote = `/call memory {"action": "read", "name": %q}`
		sendMail = `/call cloud_app_execute {"app": "gmail", "tool": "GMAIL_SEND_EMAIL", ` +
			`"version": "` + fakecomposio.Version + `", "arguments": {}}`
		refusal = "does not keep people apart"
	)

	It(
		"its gateway serves a team's token, and never a person as the login",
		Label("people"),
		func(ctx context.Context) {
			issuer := fakeissuer.Start()
			DeferCleanup(issuer.Close)
			composio := fakecomposio.New(composioKey)
			composio.Connect("agent", "gmail")
			data := GinkgoT().TempDir()
			env := []string{"COMPOSIO_API_KEY=" + composioKey, "COMPOSIO_BASE_URL=" + serve(composio)}
			gateway := must(binary.Serve(ctx, env, programsOf(ctx, r)("oharness-cloud"), "--listen=127.0.0.1:0",
				"--issuer="+issuer.URL, "--audience="+fakeissuer.Audience, "--allow-subject=agent", "--data-dir="+data))
			DeferCleanup(gateway.Kill)
			token := issuer.Token("agent", nil)
			status, _ := request(ctx, http.MethodPost, gateway.API+wire.PersonPath(wire.PathCatalog), token, "{}")
			if status != http.StatusNotFound {
				Skip("this release's gateway keeps people apart")
			}

			options := testbed.OptionsWith(testbed.PluginEntry("memory", `{"sync": true}`))
			options.HomeDir = testbed.DirWith(
				"cloud.json",
				fmt.Sprintf(`{"siteUrl": %q, "token": %q}`, gateway.API, token),
			)
			team := testbed.StartTeam(ctx, options)
			team.TokenHolder().Say(ctx, fmt.Sprintf(saveNote, "of-token"))
			stored := func() (all string) {
				for _, file := range must(filepath.Glob(filepath.Join(data, "memory", "*.json"))) {
					all += string(must(os.ReadFile(file)))
				}
				return all
			}
			Eventually(stored).Should(ContainSubstring("of-token"))

			ann := team.Member("ann")
			Expect(ann.Say(ctx, sendMail)).To(ContainSubstring(refusal))
			Expect(ann.Say(ctx, `/call cloud_app_tools {"app": "gmail"}`)).To(ContainSubstring(refusal))
			Expect(composio.State().Requests).To(BeZero())
			Expect(ann.Say(ctx, fmt.Sprintf(saveNote, "of-ann"))).To(Equal("Saved."))
			Eventually(ann.Page).WithArguments(ctx, "memory").
				Should(HaveField("View.Sections", ContainElement(HaveField("Text", ContainSubstring(refusal)))))
			Expect(ann.Say(ctx, fmt.Sprintf(readNote, "of-token"))).To(ContainSubstring("there is no memory"))

			Expect(team.TokenHolder().Say(ctx, sendMail)).To(Equal(`{"execution":1}`))
			Expect(team.Close(ctx)).To(Succeed())
			Expect(stored()).NotTo(ContainSubstring("of-ann"))
		},
	)

	It("its gateway cannot remove a connection, and the page says so", Label("people"), func(ctx context.Context) {
		issuer := fakeissuer.Start()
		DeferCleanup(issuer.Close)
		composio := fakecomposio.New(composioKey)
		composio.Connect("agent", "gmail")
		env := []string{"COMPOSIO_API_KEY=" + composioKey, "COMPOSIO_BASE_URL=" + serve(composio)}
		gateway := must(binary.Serve(ctx, env, programsOf(ctx, r)("oharness-cloud"), "--listen=127.0.0.1:0",
			"--issuer="+issuer.URL, "--audience="+fakeissuer.Audience))
		DeferCleanup(gateway.Kill)
		token := issuer.Token("agent", nil)
		status, _ := request(ctx, http.MethodPost, gateway.API+wire.PathCatalog, token, `{"accounts": true}`)
		if status == http.StatusOK {
			Skip("this release's gateway lists connections")
		}

		options := testbed.OptionsWith()
		options.HomeDir = testbed.DirWith("cloud.json", fmt.Sprintf(`{"siteUrl": %q, "token": %q}`, gateway.API, token))
		holder := testbed.StartTeam(ctx, options).TokenHolder()
		cannot := ContainSubstring("cannot list or remove connections")
		Expect(holder.Page(ctx, "connections")).
			To(HaveField("View.Sections", ContainElement(HaveField("Text", cannot))))
		removal := api.PageAction{Action: "remove", Values: map[string]string{"account": "ca_0"}}
		Expect(holder.ActOnPage(ctx, "connections", removal)).Error().To(MatchError(cannot))
		Expect(composio.State().Requests).To(BeZero())
	})
}
