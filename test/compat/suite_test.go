//go:build compat

// Package compat_test holds today's code to every release under releases. "make compat" runs it, and "make freeze"
// adds a release.
package compat_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/yaml"

	"github.com/oharness/oharness-operator/test/binary"
	"github.com/oharness/oharness-operator/test/compat/release"
)

const root = "../.."

// keeper is the path of that module.
var keeper string

func TestCompat(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(2 * time.Minute)
	EnforceDefaultTimeoutsWhenUsingContexts()
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	ctrl.SetLogger(logr.Discard())
	RunSpecs(t, "Compat")
}

var _ = BeforeSuite(func(ctx context.Context) {
	keeper = must(binary.Build(ctx, "test/compat/keeper", GinkgoT().TempDir()))
})

var _ = Describe("Against release", func() {
	releases, err := release.All(root)
	It("has some to compare with", func() {
		Expect(err).NotTo(HaveOccurred())
		Expect(releases).NotTo(BeEmpty())
	})
	for _, r := range releases {
		Describe(r.Name+",", func() {
			describeGoAPI(r)
			describeCRDs(r)
			describeCommands(r)
			describeRoutes(r)
			describeStoredData(r)
			describeRollback(r)
			describeDurableRollback(r)
			describePeople(r)
			describeRevisions(r)
			describeCLI(r)
			describeAccess(r)
			describeRuns(r)
		})
	}
})

// programs returns the path of a program, such as "oharness", of one version.
type programs func(name string) string

// today's programs are those that the Makefile has built.
func today(name string) string { return must(filepath.Abs(filepath.Join(root, "bin", name))) }

func programsOf(ctx context.Context, r release.Release) programs {
	return func(name string) string { return must(r.Build(ctx, name)) }
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// load reads a JSON or YAML file.
func load[T any](path ...string) (value T) {
	GinkgoHelper()
	Expect(yaml.Unmarshal(must(os.ReadFile(filepath.Join(path...))), &value)).To(Succeed())
	return value
}

func save(value any, path ...string) {
	GinkgoHelper()
	Expect(os.WriteFile(filepath.Join(path...), must(yaml.Marshal(value)), 0o644)).To(Succeed())
}

// recode passes a value through JSON into another type.
func recode[T any](from any) (to T) {
	GinkgoHelper()
	Expect(json.Unmarshal(must(json.Marshal(from)), &to)).To(Succeed())
	return to
}

func copyDir(to, from string) {
	GinkgoHelper()
	Expect(os.CopyFS(to, os.DirFS(from))).To(Succeed())
}
