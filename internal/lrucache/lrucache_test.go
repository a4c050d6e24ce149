package lrucache_test

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/internal/lrucache"
)

func TestValuesGoWhenRoomOrTimeRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, cache := NewWithT(t), lrucache.New[string](10)
		take := func(key string) string {
			value, _ := cache.Take(key)
			return value
		}
		cache.Put("crowded out", "a", 4)
		cache.Put("left alone", "b", 4)
		cache.Put("used again", "c", 4)
		g.Expect(take("crowded out")).To(BeEmpty())

		time.Sleep(40 * time.Second)
		cache.Put("used again", take("used again"), 4)
		time.Sleep(40 * time.Second)
		g.Expect(take("left alone")).To(BeEmpty())
		g.Expect(take("used again")).To(Equal("c"))
	})
}
