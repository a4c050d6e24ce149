package sandbox

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// liveInterval and maxLive bound the rate at which the output of a running command is passed on.
	liveInterval = 100 * time.Millisecond
	maxLive      = 8 << 10
	// maxStartRequest allows for a line of which JSON escapes every byte, and for the origins of git.
	maxStartRequest = 6*MaxCommand + 16<<10
)

func (s *Server) routeCommands() {
	const path = "/v1/sessions/{session}/commands/{id}"
	s.routes.HandleFunc("PUT "+path, s.serveStart)
	s.routes.HandleFunc("GET "+path, s.withCommand(s.serveStatus))
	s.routes.HandleFunc("GET "+path+"/frames", s.serveFollow)
	s.routes.HandleFunc("POST "+path+"/kill", s.withCommand(s.serveKill))
	s.routes.HandleFunc("POST "+path+"/cancel", s.serveCancel)
}

func keyOf(r *http.Request) commandKey { return commandKey{r.PathValue("session"), r.PathValue("id")} }

// queryNumber returns zero for a parameter that is absent.
func queryNumber(r *http.Request, name string) int64 {
	n, _ := strconv.ParseInt(r.URL.Query().Get(name), 10, 64)
	return n
}

func (s *Server) withCommand(serve func(http.ResponseWriter, *http.Request, *command)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := s.commands.find(keyOf(r))
		if c == nil {
			const message = "the sandbox has no such command of this session. " +
				"If there was one, its outcome is unknown: " +
				"the sandbox was restarted since, or has dropped the record for newer ones. "
			refuse(w, http.StatusGone, strings.TrimSpace(message+s.lastStop))
			return
		}
		serve(w, r, c)
	}
}

// isThisBoot answers a request that was meant for another run of the server.
func (s *Server) isThisBoot(w http.ResponseWriter, boot string) bool {
	if boot != s.commands.boot {
		reply(w, http.StatusOK, frame{Boot: s.commands.boot, LastStop: s.lastStop})
	}
	return boot == s.commands.boot
}

func (s *Server) serveStart(w http.ResponseWriter, r *http.Request) {
	var request startRequest
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxStartRequest)).Decode(&request); err != nil {
		refuse(w, http.StatusBadRequest, "the request cannot be read: "+err.Error())
		return
	}
	if !s.isThisBoot(w, request.Boot) {
		return
	}
	request.Session, request.ID = r.PathValue("session"), r.PathValue("id")
	c, refusal := s.startCommand(request)
	if refusal != nil {
		refuse(w, refusal.Status, refusal.Message)
		return
	}
	s.sendFrames(w, r, c)
}

func (s *Server) serveFollow(w http.ResponseWriter, r *http.Request) {
	if s.isThisBoot(w, r.URL.Query().Get("boot")) {
		s.withCommand(s.sendFrames)(w, r)
	}
}

func (s *Server) sendFrames(w http.ResponseWriter, r *http.Request, c *command) {
	leave := c.follow(s.commands.abandonTimeout)
	defer leave()
	if !c.Background && !sendLive(w, r, c) {
		return
	}
	_ = json.NewEncoder(w).Encode(frame{Result: new(c.status(0))}) // A client that misses it comes back.
}

// sendLive passes output on until the command has ended, and reports whether the client is still there.
func sendLive(w http.ResponseWriter, r *http.Request, c *command) bool {
	from := queryNumber(r, "from")
	ticks := time.NewTicker(liveInterval)
	defer ticks.Stop()
	var lastSent time.Time
	for {
		select {
		case <-c.ended:
			return true
		case <-r.Context().Done():
			return false
		case <-ticks.C:
		}
		status := c.status(from)
		if status.Output == "" && time.Since(lastSent) < heartbeat {
			continue
		}
		if status.Next-from > maxLive {
			start := status.Next - maxLive
			status = c.status(start)
			status.Output = fmt.Sprintf("\n[%d bytes left out]\n%s", start-from, status.Output)
		}
		from = status.Next
		lastSent = time.Now()
		err := json.NewEncoder(w).Encode(frame{Live: status.Output, Next: from})
		if err != nil || http.NewResponseController(w).Flush() != nil {
			return false
		}
	}
}

func (*Server) serveStatus(w http.ResponseWriter, r *http.Request, c *command) {
	select {
	case <-c.gone:
	case <-time.After(time.Duration(queryNumber(r, "wait"))):
	case <-r.Context().Done():
	}
	reply(w, http.StatusOK, c.status(queryNumber(r, "from")))
}

func (*Server) serveKill(w http.ResponseWriter, _ *http.Request, c *command) {
	killAll([]*command{c}, Killed)
	reply(w, http.StatusOK, c.status(0))
}

// serveCancel kills a command whose request to start may still be on its way.
func (s *Server) serveCancel(w http.ResponseWriter, r *http.Request) {
	s.commands.forestall(keyOf(r))
	s.withCommand(s.serveKill)(w, r)
}
