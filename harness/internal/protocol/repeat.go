package protocol

import (
	"sync"
	"time"
)

// Repeat calls act after each interval, until stop has returned. Most requests are over before the first call, so it
// keeps a timer and no goroutine.
func Repeat(interval time.Duration, act func()) (stop func()) {
	var mu sync.Mutex
	var timer *time.Timer
	stopped := false
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(interval, func() {
		mu.Lock()
		defer mu.Unlock()
		if !stopped {
			act()
			timer.Reset(interval)
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
		timer.Stop()
	}
}
