// Package duplex lets a proxy pass on a reply that begins before the request's body has ended.
package duplex

import "net/http"

// Allow keeps the request's body open once the reply has begun. A server of HTTP/1 would close it under the proxy,
// which then cuts the reply.
//
// The connection ends with such a request. If a proxy fails and leaves the body unread, net/http panics when it goes on
// to the connection's next request.
func Allow(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength == 0 {
		return
	}
	_ = http.NewResponseController(w).EnableFullDuplex() // Our servers all support it.
	w.Header().Set("Connection", "close")
}
