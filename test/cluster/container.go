package cluster

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
)

// mount writes a container's volumes into directories, and returns what turns a path in the container into one of
// those.
// Paths in the files are turned too.
func (r *podRunner) mount(ctx context.Context, container corev1.Container) (*strings.Replacer, error) {
	pairs := []string{
		corev1.TerminationMessagePathDefault, filepath.Join(r.dir, container.Name+".termination-log"),
		fmt.Sprintf("listen=:%d", v1.SandboxPort), "listen=127.0.0.1:0",
		fmt.Sprintf("listen=:%d", v1.APIPort), "listen=127.0.0.1:0",
		fmt.Sprintf("listen=:%d", v1.StatusPort), "listen=127.0.0.1:0",
	}
	files := map[string][]byte{}
	// A path within another is mounted later, and has to be replaced first.
	for _, mount := range slices.Backward(container.VolumeMounts) {
		i := slices.IndexFunc(r.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		volume := r.pod.Spec.Volumes[i]
		dir, err := r.collectVolume(ctx, volume, files)
		err = errors.Join(err, os.MkdirAll(dir, 0o700))
		if err != nil {
			return nil, err
		}
		if volume.Name == "sandbox-token" {
			relay, err := r.node.relay(ctx, r.sandboxHost())
			if err != nil {
				return nil, err
			}
			pairs = append(pairs, fmt.Sprintf("%s:%d", r.sandboxHost(), v1.SandboxPort), relay)
		}
		if mount.MountPath != "/tmp" { // The host has one, and tests put paths into it.
			pairs = append(pairs, mount.MountPath, dir)
		}
	}
	local := strings.NewReplacer(pairs...)
	for path, data := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, []byte(local.Replace(string(data))), 0o600); err != nil {
			return nil, err
		}
	}
	return local, nil
}

// collectVolume returns a volume's directory, and adds the files that belong in it.
func (r *podRunner) collectVolume(
	ctx context.Context, volume corev1.Volume, files map[string][]byte,
) (dir string, err error) {
	dir = filepath.Join(r.dir, volume.Name)
	switch {
	case volume.PersistentVolumeClaim != nil:
		claim, err := r.claim(ctx, volume)
		return r.node.VolumeDir(claim), err
	case volume.Projected != nil:
		source := volume.Projected.Sources[0].ServiceAccountToken
		token, err := r.node.cluster.Token(ctx, r.pod.Namespace, r.pod.Spec.ServiceAccountName, source.Audience)
		files[filepath.Join(dir, source.Path)] = []byte(token)
		return dir, err
	case volume.ConfigMap != nil:
		var configMap corev1.ConfigMap
		err = r.api.Get(ctx, client.ObjectKey{Namespace: r.pod.Namespace, Name: volume.ConfigMap.Name}, &configMap)
		for _, item := range volume.ConfigMap.Items {
			files[filepath.Join(dir, item.Path)] = []byte(configMap.Data[item.Key])
		}
		for key, text := range configMap.Data {
			if len(volume.ConfigMap.Items) == 0 {
				files[filepath.Join(dir, key)] = []byte(text)
			}
		}
	case volume.Secret != nil:
		var secret corev1.Secret
		err = r.api.Get(ctx, client.ObjectKey{Namespace: r.pod.Namespace, Name: volume.Secret.SecretName}, &secret)
		if isOptional(volume) {
			err = client.IgnoreNotFound(err)
		}
		for _, item := range volume.Secret.Items {
			files[filepath.Join(dir, item.Path)] = secret.Data[item.Key]
		}
		for key, data := range secret.Data {
			if len(volume.Secret.Items) == 0 {
				files[filepath.Join(dir, key)] = data
			}
		}
	}
	return dir, err
}

func (r *podRunner) command(ctx context.Context, container corev1.Container, local *strings.Replacer) *exec.Cmd {
	terminationLog := local.Replace(corev1.TerminationMessagePathDefault)
	_ = os.Remove(terminationLog)
	cmd := exec.CommandContext(ctx, r.node.binary)
	for _, arg := range container.Args {
		cmd.Args = append(cmd.Args, local.Replace(arg))
	}
	if len(container.Command) > 0 { // It is somebody else's image, which has programs.
		cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	}
	for _, variable := range container.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+strings.ReplaceAll(local.Replace(variable.Value), "$$", "$"))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C in the demo is not meant for pods.
	cmd.WaitDelay = time.Duration(*r.pod.Spec.TerminationGracePeriodSeconds) * time.Second
	return cmd
}

// execute runs the container until it exits. A deleted pod gets SIGTERM and its grace period; any other end is a kill.
func (r *podRunner) execute(ctx, life context.Context, local *strings.Replacer) *corev1.ContainerStateTerminated {
	cmd := r.command(life, r.pod.Spec.Containers[0], local)
	cmd.Cancel = func() error {
		if errors.Is(context.Cause(life), errDeleted) {
			return cmd.Process.Signal(syscall.SIGTERM)
		}
		return cmd.Process.Kill()
	}
	output, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return &corev1.ContainerStateTerminated{ExitCode: 128, Reason: "StartError"}
	}
	r.process.Store(cmd.Process)
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	r.followLog(ctx, bufio.NewScanner(output))
	_ = cmd.Wait() // The exit code tells.
	r.node.Route(r.ip, v1.APIPort, "")
	r.node.Route(r.ip, v1.StatusPort, "")
	return exitOf(cmd, local)
}

// followLog keeps the log. The line that gives the harness's addresses takes the place of a readiness probe.
func (r *podRunner) followLog(ctx context.Context, lines *bufio.Scanner) {
	path := r.node.logFile(client.ObjectKeyFromObject(r.pod))
	log, _ := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	defer log.Close()
	for lines.Scan() {
		_, _ = fmt.Fprintln(log, lines.Text())
		var line struct{ Msg, API, Status string }
		if err := json.Unmarshal(lines.Bytes(), &line); err != nil || line.Msg != "serving" {
			continue
		}
		r.node.Route(r.ip, v1.APIPort, line.API)
		r.node.Route(r.ip, v1.StatusPort, line.Status)
		if r.status.Name == v1.SandboxContainerName {
			r.node.Route(r.sandboxHost(), v1.SandboxPort, line.API)
		}
		r.status.Ready = true
		r.status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
		r.report(ctx, corev1.PodRunning, "")
	}
}
