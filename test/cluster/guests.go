package cluster

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// initialize runs the init containers that have yet to succeed, and starts the sidecars, which last until ctx ends. It
// reports whether all went well. Every image that can be pulled holds the host's files.
func (r *podRunner) initialize(ctx context.Context) bool {
	for i, container := range r.pod.Spec.InitContainers {
		status := &r.initStatuses[i]
		if status.Ready {
			continue
		}
		status.State = r.runInit(ctx, container)
		exit := status.State.Terminated
		status.Ready = status.State.Running != nil || exit != nil && exit.ExitCode == 0
		if !status.Ready {
			return false
		}
	}
	return true
}

func (r *podRunner) runInit(ctx context.Context, container corev1.Container) corev1.ContainerState {
	if !r.node.hasImage(container.Image) {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}
	}
	local, err := r.mount(ctx, container)
	if err != nil {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "PodInitializing"}}
	}
	cmd := r.command(ctx, container, local)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 128, Reason: "StartError"}}
	}
	if container.RestartPolicy != nil {
		r.node.running.Go(func() { _ = cmd.Wait() })
		return corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	}
	_ = cmd.Wait() // The exit code tells.
	return corev1.ContainerState{Terminated: exitOf(cmd, local)}
}

func exitOf(cmd *exec.Cmd, local *strings.Replacer) *corev1.ContainerStateTerminated {
	message, _ := os.ReadFile(local.Replace(corev1.TerminationMessagePathDefault))
	return &corev1.ContainerStateTerminated{ExitCode: int32(cmd.ProcessState.ExitCode()), Message: string(message)}
}

// sandboxHost returns the name of the Service of the pod's sandbox, or of the pod's own if it is one.
func (r *podRunner) sandboxHost() string {
	harness, _, _ := strings.Cut(r.pod.Labels[v1.HarnessLabel], ".")
	return fmt.Sprintf("%s-sandbox.%s.svc", harness, r.pod.Namespace)
}

// relay stands in for a sandbox's Service until ctx ends, and returns its local address.
func (n *Node) relay(ctx context.Context, host string) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	n.running.Go(func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			n.running.Go(func() { n.forward(ctx, caller, host) })
		}
	})
	return listener.Addr().String(), nil
}

func (n *Node) forward(ctx context.Context, caller net.Conn, host string) {
	defer caller.Close()
	address, err := n.address(host, v1.SandboxPort)
	if err != nil {
		return
	}
	sandbox, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	n.running.Go(func() {
		defer sandbox.Close()
		_, _ = io.Copy(sandbox, caller)
	})
	_, _ = io.Copy(caller, sandbox)
}
