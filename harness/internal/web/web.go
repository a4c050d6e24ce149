// Package web is the chat in the browser: static files that use the API, and the Markdown that they have rendered here.
// The page sets all other text as text, and its policy lets it load nothing from elsewhere.
package web

import (
	"bytes"
	"embed"
	"io/fs"
	"net/http"
	"strings"
	"time"
)

//go:embed static/page.html static/icon.svg static/*.js static/*/*.js static/styles static/vendor/preact.LICENSE
var files embed.FS

// Images come as blobs, because an attachment is fetched with the page's key.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types markdown"

// Mount adds the routes of the files. They hold nothing of a harness, and so need no token.
func Mount(mux *http.ServeMux) {
	handle := func(route string, serve http.HandlerFunc) {
		mux.HandleFunc("GET "+route, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", policy)
			w.Header().Set("Referrer-Policy", "no-referrer")
			serve(w, r)
		})
	}
	for _, route := range []string{"/{$}", "/context", "/inbox", "/pages/{id}"} {
		handle(route, servePage)
	}
	handle("/static/style.css", serveStyles)
	handle("/static/{file...}", serveFile)
}

// servePage names the files relative to the page, so that a proxy can serve the harness below any path.
func servePage(w http.ResponseWriter, r *http.Request) {
	page, _ := files.ReadFile("static/page.html")
	toRoot := "./" + strings.Repeat("../", strings.Count(r.URL.EscapedPath(), "/")-1)
	page = bytes.ReplaceAll(page, []byte("./static/"), []byte(toRoot+"static/"))
	http.ServeContent(w, r, "page.html", time.Time{}, bytes.NewReader(page))
}

// serveStyles joins all style sheets in the order of their names, in which base.css is the first.
func serveStyles(w http.ResponseWriter, r *http.Request) {
	names, _ := fs.Glob(files, "static/styles/*.css")
	var all []byte
	for _, name := range names {
		sheet, _ := files.ReadFile(name)
		all = append(all, sheet...)
	}
	http.ServeContent(w, r, "style.css", time.Time{}, bytes.NewReader(all))
}

func serveFile(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	content, err := files.ReadFile("static/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
