// Command demo runs the operator and the samples on a local control plane. It needs no root, Docker or key.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/cluster"
)

const prompt = "Hello from the demo"

func main() {
	once := flag.Bool("once", false, "exit after the first turn and run")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *once)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, once bool) (err error) {
	dir, err := os.MkdirTemp("", "oharness-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	logs, err := os.Create(filepath.Join(dir, "operator.log"))
	if err != nil {
		return err
	}
	logger := logr.FromSlogHandler(slog.NewJSONHandler(logs, nil))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	bin, err := filepath.Abs("bin")
	if err != nil {
		return err
	}

	fmt.Println("Starting an API server, the operator, a stand-in node, and the gateway with a fake Composio.")
	c, err := cluster.Start(ctx, ".", dir, filepath.Join(bin, "oharness"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	stopKubelet, err := c.Node.ServeKubelet(ctx)
	if err != nil {
		return err
	}
	defer stopKubelet()
	account, err := c.As(ctx, cluster.SystemNamespace, "oharness-operator")
	if err != nil {
		return err
	}
	var operator sync.WaitGroup
	defer operator.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	operator.Go(func() { stop(controllers.Run(ctx, account, c.OperatorOptions())) })

	d := demo{Cluster: c, dir: dir, bin: bin}
	gateway, stopGateway, err := d.startGateway(ctx)
	if err != nil {
		return fmt.Errorf("start the gateway: %w", err)
	}
	defer stopGateway()
	d.gateway = gateway
	if err := d.show(ctx); err != nil || once {
		return err
	}
	fmt.Println("Ctrl-C stops the demo and removes all of it.")
	<-ctx.Done()
	return nil
}

type demo struct {
	*cluster.Cluster
	dir, bin, gateway string
}

func (d demo) kubectl(ctx context.Context, args ...string) error {
	out, err := d.Kubectl(ctx, "", args...)
	fmt.Printf("\n$ kubectl %s\n%s", strings.Join(args, " "), out)
	return err
}

// kubectlEach splits each command at spaces.
func (d demo) kubectlEach(ctx context.Context, commands ...string) error {
	for _, command := range commands {
		if err := d.kubectl(ctx, strings.Fields(command)...); err != nil {
			return err
		}
	}
	return nil
}

func (d demo) show(ctx context.Context) error {
	err := d.kubectlEach(ctx,
		"apply -k config/samples",
		`patch harness demo --type=merge --patch={"spec":{"cloud":{"siteURL":"`+d.gateway+`"}}}`,
		"wait --for=condition=Ready harness --all --timeout=2m",
		"get harness",
	)
	if err != nil {
		return err
	}
	var harness v1.Harness
	if err := d.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "demo"}, &harness); err != nil {
		return err
	}
	agent, err := d.Connect(ctx, &harness)
	if err != nil {
		return err
	}
	session, err := agent.CreateSession(ctx, api.SessionSettings{})
	if err != nil {
		return err
	}
	turn, err := agent.Run(ctx, session.ID, api.TurnRequest{Text: prompt})
	if err != nil {
		return err
	} else if turn.Error != nil {
		return turn.Error
	}
	fmt.Printf("\n> %s\n%s\n(turn %s)\n", prompt, turn.Text, turn.State)
	if err := d.showAudit(ctx, &harness); err != nil {
		return err
	}
	if err := d.showRun(ctx); err != nil {
		return err
	}
	fmt.Printf(`
In another terminal:

  export KUBECONFIG=%s PATH=%s:%s:$PATH
  kubectl harness status demo
  kubectl harness logs hello
  kubectl harness chat demo
  kubectl harness open demo

In a chat, try:

  /call demo_connector_post {"channel": "ops", "text": "Deployed"}
  /call cloud_app_tools {"app": "gmail"}

docs/tutorials/first-agent.md goes on from here, to a real model. Logs are in %s.
`, d.Kubeconfig, d.bin, os.Getenv("KUBEBUILDER_ASSETS"), d.dir)
	return nil
}

func (d demo) showRun(ctx context.Context) error {
	return d.kubectlEach(ctx,
		"apply -f config/samples/jobs/hello.yaml",
		"wait --for=condition=Complete hrun/hello --timeout=1m",
		"get hrun",
		"get hrun hello -o custom-columns=OUTPUT:.status.output.greeting",
	)
}

func (d demo) showAudit(ctx context.Context, harness *v1.Harness) error {
	var claim corev1.PersistentVolumeClaim
	key := client.ObjectKey{Namespace: harness.Namespace, Name: harness.ObjectName()}
	if err := d.Client.Get(ctx, key, &claim); err != nil {
		return err
	}
	var lines []byte
	hasToolEvent := func(context.Context) (_ bool, err error) {
		lines, err = os.ReadFile(filepath.Join(d.Node.VolumeDir(&claim), "audit", "events.jsonl"))
		return strings.Contains(string(lines), "tool_execution"), err
	}
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 10*time.Second, true, hasToolEvent)
	fmt.Printf("\nThe audit file on its volume:\n%s", lines)
	return err
}
