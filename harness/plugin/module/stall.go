package module

import "time"

// stallTimeout is how long a module may leave a cancellation unread. One that serves a request at a time does not read
// while it works, so the bound is long.
const stallTimeout = 5 * time.Minute

// killIfStalled is called after a request has been cancelled, and returns once that has been answered. A module that
// has stopped reading would stay active and fail every call, so it is ended, which fails its plugin.
func (m *process) killIfStalled(answered <-chan struct{}, bound time.Duration) {
	unread := m.child.Mark()
	select {
	case <-answered:
		return
	case <-time.After(bound):
	}
	if unread() {
		m.log.Error("the module has stopped reading its input, and is ended", "limit", bound.String())
		m.stop(0)
	}
}
