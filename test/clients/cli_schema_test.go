package clients_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"golang.org/x/text/encoding/unicode"
)

var _ = Describe("kubectl harness run --schema", func() {
	BeforeEach(startHarness)
	const (
		plain  = `{"type": "object", "required": ["severity"]}`
		prompt = `{"severity": "low"}`
		answer = `{"severity":"low"}` + "\n"
	)
	saved := func(content string) string {
		path := filepath.Join(GinkgoT().TempDir(), "my schema")
		Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
		return "--schema=" + path
	}

	It("prints the JSON alone, however the file was saved", func() {
		for _, content := range []string{
			plain,
			"\ufeff// Ours\r\n{\"required\": [\"severity\"],}\r\n",
			"type: object\nrequired: [severity]\n",
			must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)),
		} {
			Expect(output(0, "", "run", saved(content), prompt)).To(Equal(answer))
		}
		sessionID, turnID := runDetached(saved(plain), prompt)
		Expect(output(0, "", "wait", sessionID, turnID)).To(Equal(answer))
	})

	It("prints no answer that does not fit", func() {
		running := cli(nil, "run", saved(plain), `{"other": 1}`)
		Eventually(running).Should(gexec.Exit(1))
		Expect(running.Out.Contents()).To(BeEmpty())
		Expect(string(running.Err.Contents())).To(ContainSubstring("does not fit outputSchema"))
	})

	It("says what is wrong with the file", func() {
		Expect(output(2, "", "run", "--schema=nowhere.json", prompt)).To(ContainSubstring("nowhere.json"))
		Expect(output(2, "", "run", saved("\n"), prompt)).To(ContainSubstring("my schema is empty"))
		Expect(output(2, "", "run", saved(`{"type": `), prompt)).To(ContainSubstring("my schema"))
		Expect(output(2, "", "run", saved(`{"type": "text"}`), prompt)).To(ContainSubstring("outputSchema has a type"))
	})
})
