package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/test/binary"
)

// measureShell takes a call's cost from whole turns: what one with shell takes more than one with a read-only tool that
// does nothing. That is the synced write ahead of the call, the way to the sandbox, and the shell.
func measureShell(ctx context.Context, dir string) {
	const rounds, calls = 100, 10
	home := filepath.Join(dir, "shell")
	token := filepath.Join(home, "token")
	write(token, []byte("token"))
	box := must(binary.Serve(ctx, []string{"PATH=" + os.Getenv("PATH")}, builtHarness,
		"sandbox", "--listen=127.0.0.1:0", "--dir="+filepath.Join(home, "sandbox"), "--token-file="+token))
	defer box.Kill()
	const settings = `{"model": "demo/scripted", "permissions": {"mode": "auto"}}`
	write(filepath.Join(home, config.SettingsFile), []byte(settings))
	const plugins = `{"runtimePlugins": [{"id": "demo-model"}, {"id": "demo-tool"},
		{"id": "shell", "config": {"url": %q, "tokenFile": %q}}]}`
	write(filepath.Join(home, config.PluginsFile), fmt.Appendf(nil, plugins, box.API, token))
	h := serveHome(ctx, builtHarness, home)
	defer h.Kill()
	journal := openJournal(dir)
	defer journal.Close()

	// turnWith times a turn with that many calls, each of which must give the result.
	turnWith := func(call, result string, n int) time.Duration {
		url := h.sessions(ctx, 1)[0]
		body := fmt.Sprintf(`{"text": %q}`, strings.Repeat("/call "+call+"\n", n))
		var events string
		took := timed(func() { events = postTurn(ctx, url, body) })
		if strings.Count(events, `"text":"`+result+`","callId"`) != n {
			panic("a call has failed: " + events)
		}
		return took
	}
	local := func() {
		for range calls {
			check(exec.CommandContext(ctx, "sh", "-c", "true").Run())
			must(journal.WriteString(prompt))
			check(journal.Sync())
		}
	}
	const shell, echo, nothing = `shell {"command": "true"}`, `demo_echo {"text": ""}`, "(no output)"
	var own, steps, floors []time.Duration
	for range rounds {
		floors = append(floors, timed(local)/calls)
		withShell := turnWith(shell, nothing, calls)
		own = append(own, (withShell-turnWith(echo, nothing, calls))/calls)
		steps = append(steps, (withShell-turnWith(shell, nothing, 1))/(calls-1))
	}
	printRatio("A call of shell with true, median", median(own), median(floors))
	printRatio("The agent's whole step with that call", median(steps), median(floors))
}
