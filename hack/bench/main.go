// Command bench measures the built programs. Each time is set against a floor that is measured in the same run, since
// machines are noisy. It reads /proc, and so needs Linux.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const mebibyte = 1 << 20

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if len(os.Args) == 4 && os.Args[1] == "relay" {
		relay(os.Args[2], os.Args[3])
		return
	}
	if len(os.Args) == 3 && os.Args[1] == "flood" {
		serveFlood(ctx, os.Args[2])
		return
	}
	// The data lies beside the programs, and not in a temporary directory that may be in memory, where a sync is free.
	dir := must(filepath.Abs(must(os.MkdirTemp("bin", "bench-"))))
	defer os.RemoveAll(dir)
	parts := map[string]func(context.Context, string){
		"harness": measureHarness, "growth": measureGrowth, "memory": measureMemory, "fleet": measureFleet,
		"durable": measureDurable, "waiting": measureWaiting, "callers": measureCallers, "runs": measureRuns,
		"openai": measureOpenAI, "a2a": measureA2A, "mcp": measureMCP, "shell": measureShell,
		"chat": measureChat, "refusals": measureRefusals, "crowds": measureCrowds, "idle": measureIdle,
		"fleet-1000": measureScale(1000), "fleet-5000": measureScale(5000),
	}
	for _, part := range os.Args[1:] {
		measure, ok := parts[part]
		if !ok {
			log.Panicf("%q is none of %q", part, slices.Sorted(maps.Keys(parts)))
		}
		measure(ctx, dir)
	}
}

// must and check end a run whose figures would mean nothing. A panic lets the cleanups run.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func printFigure(name, format string, args ...any) {
	fmt.Printf("%-44s "+format+"\n", append([]any{name}, args...)...)
}

func printRatio(name string, measured, floor time.Duration) {
	printFigure(name, "%.2fx (%s against %s)", float64(measured)/float64(floor), measured.Round(10*time.Microsecond),
		floor.Round(10*time.Microsecond))
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// memory returns a field of a process's status, such as VmRSS, in MiB.
func memory(pid int, field string) float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), field+":")
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) * 1024 / mebibyte
}

// cpu returns how long a process's threads have run.
func cpu(pid int) (total time.Duration) {
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))) {
		if data, err := os.ReadFile(path); err == nil {
			total += time.Duration(must(strconv.ParseInt(strings.Fields(string(data))[0], 10, 64)))
		}
	}
	return total
}
