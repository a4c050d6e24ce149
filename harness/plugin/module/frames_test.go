package module

import (
	"io"
	"strings"
	"testing"
	"time"
)

type discard struct{ io.Writer }

func (discard) Close() error { return nil }

// FuzzFrames gives the host's side whatever a module may print. It must neither panic nor hang.
func FuzzFrames(f *testing.F) {
	f.Add("\ufeff" + `{"jsonrpc": "2.0", "id": 1, "result": null}` + "\r\n\r\n")
	f.Add(`{"jsonrpc": "2.0", "method": "model.delta", "params": {"request": 1, "value": {"text": "a"}}}` + "\n")
	f.Add(`{"jsonrpc": "2.0", "id": "a", "method": "connect"}` + "\n" +
		`{"method": "cancel", "params": {"id": "a"}}` + "\n[]")
	f.Fuzz(func(t *testing.T, output string) {
		m := &process{}
		m.open(strings.NewReader(output), discard{io.Discard}, m.callbackMethods())
		select {
		case <-m.conn.DisconnectNotify():
			m.running.Wait()
		case <-time.After(time.Minute):
			t.Fatal("the connection outlived its input")
		}
	})
}
