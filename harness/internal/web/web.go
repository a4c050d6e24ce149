// Package web is the chat in the browser: static files that use the API, and the Markdown that they have rendered here.
// The page sets all other text as text, and its policy lets it load nothing from elsewhere.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"html"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

//go:embed static/page.html static/icon.svg static/*.js static/*/*.js static/styles static/vendor/preact.LICENSE
var files embed.FS

// Images come as blobs, because an attachment is fetched with the page's key.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types markdown"

// Mount adds the routes of the files. They hold nothing of a harness, and so need no token. publicURL is nil if
// the harness does not know its public address.
func Mount(mux *http.ServeMux, publicURL *url.URL) {
	handle := func(route string, serve http.HandlerFunc) {
		mux.HandleFunc("GET "+route, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", policy)
			w.Header().Set("Referrer-Policy", "no-referrer")
			serve(w, r)
		})
	}
	for _, route := range []string{"/{$}", "/context", "/inbox", "/pages/{id}"} {
		handle(route, func(w http.ResponseWriter, r *http.Request) { servePage(w, r, pathToRoot(r, publicURL)) })
	}
	handle("/static/{version}/{file...}", serveFile)
}

// version changes with any file. It is a part of their addresses, so that a browser fetches each only once.
var version = sync.OnceValue(func() string {
	digest := sha256.New()
	for _, name := range slices.Concat(find("*.*"), find("*/*")) {
		digest.Write(read(name))
	}
	return hex.EncodeToString(digest.Sum(nil)[:8])
})

// pathToRoot is relative to the page, so that a proxy can serve the harness below any path. Below the path of the
// public address it is absolute: a proxy passes on both /agents/support and /agents/support/ as /, and from the first
// a relative path would lead to /agents/.
func pathToRoot(r *http.Request, publicURL *url.URL) string {
	if publicURL != nil && publicURL.Path != "" && strings.EqualFold(r.Host, publicURL.Host) {
		return html.EscapeString(publicURL.EscapedPath()) + "/"
	}
	return "./" + strings.Repeat("../", strings.Count(r.URL.EscapedPath(), "/")-1)
}

// servePage lists all modules, which a browser would otherwise discover one round trip after another.
func servePage(w http.ResponseWriter, r *http.Request, toRoot string) {
	var head strings.Builder
	for _, name := range find("*/*.js") {
		fmt.Fprintf(&head, "  <link rel=\"modulepreload\" href=\"./static/%s\">\n", name)
	}
	page := strings.Replace(string(read("page.html")), "</head>", head.String()+"</head>", 1)
	page = strings.ReplaceAll(page, "./static/", toRoot+"static/"+version()+"/")
	w.Header().Set("Cache-Control", "no-cache")
	http.ServeContent(w, r, "page.html", time.Time{}, strings.NewReader(page))
}

// serveFile also answers a page of another release, which was loading during a rollout. That is not to be kept.
func serveFile(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	content := read(name)
	if name == "style.css" {
		content = styles()
	}
	if content == nil {
		http.NotFound(w, r)
		return
	}
	if r.PathValue("version") == version() {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

// styles joins all style sheets in the order of their names, in which base.css is the first.
func styles() []byte {
	var all []byte
	for _, name := range find("styles/*.css") {
		all = append(all, read(name)...)
	}
	return all
}

// find returns the names that match a pattern, below static.
func find(pattern string) []string {
	static, _ := fs.Sub(files, "static")
	names, _ := fs.Glob(static, pattern)
	return names
}

// read returns nil if there is no such file.
func read(name string) []byte {
	content, _ := files.ReadFile("static/" + name)
	return content
}
