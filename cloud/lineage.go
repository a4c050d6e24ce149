package cloud

import (
	"crypto/rand"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/internal/lineage"
)

// maxRuns bounds a lineage. A harness whose revision is of a forgotten run takes the gateway for restored.
const maxRuns = 1000

// advance gives a memory its next revision. A run goes on only from the revision that this process wrote last: any
// other may come from a backup, and have had a successor already.
func advance(memory *wire.Memory, lastWritten string) {
	if lastWritten != "" && memory.Revision == lastWritten {
		memory.Revision = lineage.Next(memory.Revision)
		memory.Lineage[len(memory.Lineage)-1] = memory.Revision
		return
	}
	memory.Revision = rand.Text()
	memory.Lineage = append(memory.Lineage, memory.Revision)
	memory.Lineage = memory.Lineage[max(0, len(memory.Lineage)-maxRuns):]
}
