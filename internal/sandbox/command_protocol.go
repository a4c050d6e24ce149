package sandbox

import "time"

const (
	// MaxCommand is the size of a command line. Linux takes no argument of 128 KiB.
	MaxCommand = 120 << 10

	// heartbeat is the longest that the server is silent towards a client that follows a command.
	heartbeat = 3 * time.Second
	// reattachTimeout is how long a client tries to get back to a command. It is shorter than abandonTimeout.
	reattachTimeout = 30 * time.Second
	// abandonTimeout is how long a command in the foreground runs on with no client.
	abandonTimeout = 45 * time.Second
)

// Command is a line for the shell.
type Command struct {
	// Session names the folder that it runs in. ID names it within that session, and is never given to another.
	Session string `json:"-"`
	ID      string `json:"-"`
	Line    string `json:"line"`
	// Timeout is zero for none.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Background lets it run on with no client.
	Background bool `json:"background,omitempty"`
	// GitOrigins, such as "https://github.com", are those that git reaches through [Client.ServeGit].
	GitOrigins []string `json:"gitOrigins,omitempty"`
}

// State says whether a command runs, or why it no longer does.
type State string

// The states of a command.
const (
	Running  State = "running"
	Exited   State = "exited"
	TimedOut State = "timedOut"
	Killed   State = "killed"
	// Abandoned is a command in the foreground that was killed because its client stayed away.
	Abandoned State = "abandoned"
	// Interrupted is a command that was killed because the server was told to stop.
	Interrupted State = "interrupted"
)

// Status is what is known of a command.
type Status struct {
	State State `json:"state"`
	// ExitCode is that of a command that has Exited. For a signal it is 128 and the signal's number, as in a shell.
	ExitCode int `json:"exitCode,omitempty"`
	// Output is standard output and error, from the place that was asked for up to Next, which counts bytes.
	Output string `json:"output,omitempty"`
	Next   int64  `json:"next,omitempty"`
	// Lingers says that the shell has ended, and processes that it started have not.
	Lingers     bool `json:"lingers,omitempty"`
	OutOfMemory bool `json:"outOfMemory,omitempty"`
	DiskFull    bool `json:"diskFull,omitempty"`
}

// startRequest starts a command, unless the server has it already.
type startRequest struct {
	Command
	// Boot names the run of the server that this is meant for. No other run starts the command, since it cannot know
	// what the one before has done.
	Boot string `json:"boot"`
	// Repeat says that an earlier request may have arrived.
	Repeat bool `json:"repeat,omitempty"`
}

// frame is a line of the reply to a client that starts or follows a command. One with neither Result nor Boot tells
// that the command runs, and what it has newly written.
type frame struct {
	Live string `json:"live,omitempty"`
	Next int64  `json:"next,omitempty"`
	// Result is the last frame.
	Result *Status `json:"result,omitempty"`
	// Boot is the only frame if the request was meant for another run of the server. LastStop is a sentence on how the
	// run before this one ended, if that was unusual.
	Boot     string `json:"boot,omitempty"`
	LastStop string `json:"lastStop,omitempty"`
}
