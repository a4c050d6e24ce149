//go:build compat

package compat_test

import (
	"context"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/compat/breaks"
	"github.com/oharness/oharness-operator/test/compat/release"
)

func describeCRDs(r release.Release) {
	It("the CRDs keep their fields", Label("crds"), func(ctx context.Context) {
		files := must(filepath.Glob(filepath.Join(must(r.Source(ctx)), "config", "crd", "oharness.dev_*.yaml")))
		Expect(files).NotTo(BeEmpty())
		var found []string
		for _, file := range files {
			now := load[breaks.CRD](root, "config", "crd", filepath.Base(file))
			found = append(found, breaks.InCRD(load[breaks.CRD](file), now)...)
		}
		Expect(found).To(BeEmpty())
	})
}
