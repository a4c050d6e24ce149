package controllers

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// servedPeriod is how often the operator looks for a kind that it could not list.
const servedPeriod = 5 * time.Second

// whenServed calls setUp in every replica, once the operator can list all of these kinds wherever it watches. So an
// operator that was upgraded without a new CRD, or without the rights to it, does the rest of its work, and needs no
// restart when they come. Until then nothing may read these kinds from the cache, index them, or name them in its
// options. setUp may add controllers and other runnables to the manager.
func whenServed(
	mgr ctrl.Manager, namespaces []string, setUp func(context.Context) error, kinds ...client.ObjectList,
) error {
	return mgr.Add(&lateSetUp{mgr: mgr, namespaces: namespaces, kinds: kinds, setUp: setUp})
}

type lateSetUp struct {
	mgr        ctrl.Manager
	namespaces []string
	kinds      []client.ObjectList
	setUp      func(context.Context) error
}

func (*lateSetUp) NeedLeaderElection() bool { return false }

func (s *lateSetUp) Start(ctx context.Context) error {
	for logged := false; ; logged = true {
		err := s.listAll(ctx)
		if err == nil {
			break
		}
		if !logged && ctx.Err() == nil {
			s.mgr.GetLogger().Error(err, "a kind is left alone until its CRD and the operator's role are applied")
		}
		select {
		case <-time.After(servedPeriod):
		case <-ctx.Done():
			return nil
		}
	}
	if err := s.setUp(ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("set up a controller: %w", err)
	}
	return nil
}

func (s *lateSetUp) listAll(ctx context.Context) error {
	namespaces := s.namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, kind := range s.kinds {
		for _, namespace := range namespaces {
			list, _ := kind.DeepCopyObject().(client.ObjectList)
			if err := s.mgr.GetAPIReader().List(ctx, list, client.InNamespace(namespace), client.Limit(1)); err != nil {
				return fmt.Errorf("list %s: %w", strings.TrimSuffix(reflect.TypeOf(kind).Elem().Name(), "List"), err)
			}
		}
	}
	return nil
}
