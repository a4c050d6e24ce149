package kubectlharness

import "strings"

// replyPrinter prints a reply as it is written. After a restart the model writes it again from its start, and a
// terminal cannot take back what it shows, so only what is new gets printed.
type replyPrinter struct {
	*app
	printed strings.Builder
	// written is how much of printed the model has written in its present attempt.
	written int
}

func (r *replyPrinter) add(text string) {
	ahead := r.printed.String()[r.written:]
	switch {
	case strings.HasPrefix(ahead, text):
		r.written += len(text)
	case strings.HasPrefix(text, ahead):
		r.append(text[len(ahead):])
	default:
		r.startOver(r.printed.String()[:r.written] + text)
	}
}

// rewind expects the reply again from its start.
func (r *replyPrinter) rewind() { r.written = 0 }

// complete prints what is missing of the whole reply.
func (r *replyPrinter) complete(text string) {
	rest, continues := strings.CutPrefix(text, r.printed.String())
	if continues {
		r.append(rest)
	} else if r.written < r.printed.Len() {
		r.startOver(text)
	}
}

func (r *replyPrinter) startOver(text string) {
	r.end()
	r.note("The model has dropped that beginning, and starts over.")
	r.append(text)
}

func (r *replyPrinter) append(text string) {
	r.printed.WriteString(text)
	r.written = r.printed.Len()
	if text != "" {
		r.print("%s", text)
		r.midReply.Store(!strings.HasSuffix(text, "\n"))
	}
}

func (r *replyPrinter) end() {
	if text := r.printed.String(); text != "" && !strings.HasSuffix(text, "\n") {
		r.print("\n")
	}
	r.midReply.Store(false)
	r.printed.Reset()
	r.written = 0
}
