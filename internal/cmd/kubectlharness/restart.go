package kubectlharness

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

func (a *app) restartCommand() *cobra.Command {
	const short = "Check, drain and replace an agent's pod, and retry a failed revision"
	return a.commandWithName("restart NAME", short, a.restart)
}

func (a *app) restart(ctx context.Context, name string) error {
	if a.url != "" {
		return errors.New("restart acts on a Harness in a cluster, and takes no --url")
	}
	k, err := a.kube()
	if err != nil {
		return err
	}
	h, err := k.harness(ctx, name)
	if err != nil {
		return err
	}
	patch := client.MergeFrom(h.DeepCopy())
	metav1.SetMetaDataAnnotation(&h.ObjectMeta, v1.RestartedAtAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
	if err := k.Patch(ctx, h, patch); err != nil {
		return k.withMissingRight(err, "patch", "harnesses.oharness.dev")
	}
	a.print("harness.oharness.dev/%s restarted\n", name)
	return nil
}
