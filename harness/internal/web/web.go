// Package web is the chat in the browser: static files that use the API, and the Markdown that they have rendered here.
// The page sets all other text as text, and its policy lets it load nothing from elsewhere.
package web

import (
	"embed"
	"net/http"
)

//go:embed static
var files embed.FS

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types markdown"

// Mount adds the routes of the files. They hold nothing of a harness, and so need no token.
func Mount(mux *http.ServeMux) {
	serve := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Referrer-Policy", "no-referrer")
		name := "page.html"
		if file := r.PathValue("file"); file != "" {
			name = file
		}
		http.ServeFileFS(w, r, files, "static/"+name) //nolint:gosec // The embedded files are all that it can reach.
	}
	for _, route := range []string{"/{$}", "/context", "/inbox", "/pages/{id}", "/static/{file}"} {
		mux.HandleFunc("GET "+route, serve)
	}
}
