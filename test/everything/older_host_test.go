package everything_test

import (
	"bufio"
	"context"
	"fmt"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/binary"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = It("A module names no hook that an older host would refuse", func(ctx context.Context) {
	cmd := exec.CommandContext(ctx, Must(binary.Build(ctx, "test/everything/everything-module", GinkgoT().TempDir())))
	requests := Must(cmd.StdinPipe())
	replies := bufio.NewReader(Must(cmd.StdoutPipe()))
	Expect(cmd.Start()).To(Succeed())
	call := func(id int, method string) string {
		Must(fmt.Fprintf(requests, `{"jsonrpc": "2.0", "id": %d, "method": %q, "params": {}}`+"\n", id, method))
		return Must(replies.ReadString('\n'))
	}
	call(1, "initialize")
	call(2, "configure")

	Expect(
		call(3, "setup"),
	).To(And(ContainSubstring(`"turnEnd"`), Not(MatchRegexp("questionOpen|sessionDelete|skillLoad"))))
	Expect(requests.Close()).To(Succeed())
	Expect(cmd.Wait()).To(Succeed())
})
