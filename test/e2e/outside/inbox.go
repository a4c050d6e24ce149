package main

import (
	"encoding/json"
	"net/http"
	"sync"
)

// inbox keeps the JSON that is posted to it, and answers every request with all that it has.
type inbox struct {
	mu    sync.Mutex
	posts []json.RawMessage
}

func (i *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if r.Method == http.MethodPost {
		var post json.RawMessage
		if err := json.NewDecoder(r.Body).Decode(&post); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		i.posts = append(i.posts, post)
	}
	_ = json.NewEncoder(w).Encode(i.posts)
}
