package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/config"
)

// job is work of one kind and size for a new harness.
type job struct {
	settings config.Settings
	// files are laid out in the home.
	files map[string]string
	// deltas are the model's first reply in a session. Any later one is a word.
	deltas []string
	prompt string
	// work takes the place of ten turns, each in a new session.
	work func(context.Context, harness)
}

// growing lists the kinds of job, each with its usual size.
var growing = []struct {
	name  string
	usual int
	of    func(n int) job
}{
	{"bytes of a prompt", 100_000, func(n int) job { return job{prompt: words(n)} }},
	{
		"chunks of a reply",
		2000,
		func(n int) job { return job{deltas: slices.Repeat([]string{`"content":"word "`}, n)} },
	},
	{"chunks of a call's input", 2000, func(n int) job {
		return job{
			deltas: slices.Concat([]string{call(0, "demo_echo", `{"text":"`)},
				slices.Repeat([]string{call(0, "", "word ")}, n), []string{call(0, "", `"}`)}),
		}
	}},
	{"calls of a reply", 100, func(n int) job {
		return job{deltas: many(n, func(i int) string { return call(i, "demo_echo", `{"text":"a"}`) })}
	}},
	{"rules", 100, func(n int) job {
		rules := many(n, func(i int) string { return "files_glob(*a*a*a*" + strconv.Itoa(i) + "*)" })
		return job{
			settings: config.Settings{Permissions: config.Permissions{Deny: rules}},
			deltas:   []string{call(0, "files_glob", `{"pattern":"`+words(1000)+`"}`)},
		}
	}},
	{
		"bytes of instructions",
		50_000,
		func(n int) job { return job{settings: config.Settings{Instructions: words(n)}} },
	},
	{"skills", 100, func(n int) job {
		return job{
			files: laidOut(n, "skills/s%d/SKILL.md", "---\nname: s%d\ndescription: "+words(200)+"\n---\n"+words(4000)),
		}
	}},
	{"notes saved", 20, func(n int) job {
		return job{deltas: many(n, func(i int) string {
			return call(i, "memory",
				fmt.Sprintf(`{"action":"save","name":"n%d","description":"A note","text":%q}`, i, words(500)))
		})}
	}},
	{"files searched", 200, func(n int) job {
		return job{
			files:  laidOut(n, "data/workspace/f%d", "%d\n"+strings.Repeat(words(80)+"\n", 50)),
			deltas: []string{call(0, "files_grep", `{"pattern":"a.*z"}`)},
		}
	}},
	{"bytes of Markdown", 12_000, func(n int) job {
		const item = "- **Bold**, `code` and [a link](https://a.b/c)\n"
		return job{work: func(ctx context.Context, h harness) {
			for range 10 {
				var page strings.Builder
				stream(ctx, h.API+"/web/markdown", `{"items":[`+quoted(strings.Repeat(item, n/len(item)))+"]}", &page)
				expect(page.String(), "strong")
			}
		}}
	}},
	{"turns of a session", 100, func(n int) job {
		return job{work: func(ctx context.Context, h harness) { converse(ctx, h.sessions(ctx, 1), n) }}
	}},
}

func words(size int) string { return strings.Repeat("data ", size/5) }

func quoted(text string) string { return string(must(json.Marshal(text))) }

func textBody(text string) string { return `{"text":` + quoted(text) + `}` }

func call(index int, tool, input string) string {
	return fmt.Sprintf(`"tool_calls":[{"index":%d,"id":"c%[1]d","function":{"name":%q,"arguments":%q}}]`, index, tool,
		input)
}

func many(n int, of func(int) string) (all []string) {
	for i := range n {
		all = append(all, of(i))
	}
	return all
}

func laidOut(n int, name, content string) map[string]string {
	files := map[string]string{}
	for i := range n {
		files[fmt.Sprintf(name, i)] = fmt.Sprintf(content, i)
	}
	return files
}

func (j job) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	deltas := j.deltas
	if deltas == nil || bytes.Contains(must(io.ReadAll(r.Body)), []byte(`"role":"assistant"`)) {
		deltas = []string{`"content":"word"`}
	}
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "text/event-stream")
	for _, delta := range deltas {
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{`+delta+"}}]}\n\n")
	}
	_, _ = io.WriteString(w, chatEnd)
}

// in starts a harness for the job, and stops it after use.
func (j job) in(ctx context.Context, dir string, use func(harness)) {
	home, model := must(os.MkdirTemp(dir, "job")), httptest.NewServer(j)
	defer model.Close()
	for name, content := range j.files {
		write(filepath.Join(home, name), []byte(content))
	}
	j.settings.Model, j.settings.Permissions.Mode = "openai/instant", config.ModeAuto
	h := startHarness(ctx, home, model.URL, j.settings, "files", "demo-tool")
	defer h.Kill()
	use(h)
}

// cost returns the CPU time and the peak resident memory of a harness that has started and done the job.
func (j job) cost(ctx context.Context, dir string) (took time.Duration, peak float64) {
	j.in(ctx, dir, func(h harness) {
		if j.work != nil {
			j.work(ctx, h)
		} else {
			for _, url := range h.sessions(ctx, 10) {
				if reply := postTurn(ctx, url, textBody("Hello "+j.prompt)); strings.Contains(reply, `"isError":true`) {
					panic("a call failed: " + reply)
				}
			}
		}
		took, peak = cpu(h.Process.Pid), memory(h.Process.Pid, "VmHWM")
	})
	return took, peak
}

func measureGrowth(ctx context.Context, dir string) {
	cost := func(j job) (time.Duration, float64) {
		var times []time.Duration
		var peaks []float64
		for range 3 {
			took, peak := j.cost(ctx, dir)
			times, peaks = append(times, took), append(peaks, peak)
		}
		return median(times), median(peaks)
	}
	start, _ := cost(job{work: func(context.Context, harness) {}})
	for _, kind := range growing {
		usual, usualPeak := cost(kind.of(kind.usual))
		large, largePeak := cost(kind.of(10 * kind.usual))
		printFigure(fmt.Sprint("Ten times ", kind.usual, " ", kind.name),
			"%.1fx the CPU (%s against %s); peak %.0f MiB against %.0f", float64(large-start)/float64(usual-start),
			(large - start).Round(time.Millisecond), (usual - start).Round(time.Millisecond), largePeak, usualPeak)
	}
}
