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

// measureShell takes a call's cost from a whole turn: what one with many calls takes more than one with a single call.
// So it has all that the harness does for a call, from the gate to the stored result.
func measureShell(ctx context.Context, dir string) {
	const rounds, calls = 100, 10
	home := filepath.Join(dir, "shell")
	token := filepath.Join(home, "token")
	write(token, []byte("token"))
	box := must(binary.Serve(ctx, []string{"PATH=" + os.Getenv("PATH")}, builtHarness,
		"sandbox", "--listen=127.0.0.1:0", "--dir="+filepath.Join(home, "sandbox"), "--token-file="+token))
	defer box.Kill()
	write(filepath.Join(home, config.SettingsFile), []byte(`{"model": "demo/scripted", "permissions": {"mode": "auto"}}`))
	const plugins = `{"runtimePlugins": [{"id": "demo-model"}, {"id": "shell", "config": {"url": %q, "tokenFile": %q}}]}`
	write(filepath.Join(home, config.PluginsFile), fmt.Appendf(nil, plugins, box.API, token))
	h := serveHome(ctx, builtHarness, home)
	defer h.Kill()
	journal := openJournal(dir)
	defer journal.Close()

	turnWith := func(url string, n int) time.Duration {
		body := fmt.Sprintf(`{"text": %q}`, strings.Repeat(`/call shell {"command": "true"}`+"\n", n))
		var events string
		took := timed(func() { events = postTurn(ctx, url, body) })
		if strings.Count(events, `"text":"(no output)","callId"`) != n {
			panic("a command has failed: " + events)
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
	var ours, floors []time.Duration
	sessions := h.sessions(ctx, 2*rounds)
	for round := range rounds {
		floors = append(floors, timed(local)/calls)
		ours = append(ours, (turnWith(sessions[2*round], calls+1)-turnWith(sessions[2*round+1], 1))/calls)
	}
	printRatio("A call of shell with true, median", median(ours), median(floors))
}
