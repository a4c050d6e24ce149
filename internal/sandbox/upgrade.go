package sandbox

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
)

// upgrade makes a request whose connection then speaks another protocol.
func (c *Client) upgrade(ctx context.Context, method, path, protocol string, body io.Reader) (halfCloser, error) {
	response, err := c.do(ctx, method, path, http.Header{"Connection": {"Upgrade"}, "Upgrade": {protocol}}, body)
	if err != nil {
		return nil, err
	}
	conn, isUpgraded := response.Body.(halfCloser)
	if !isUpgraded {
		return nil, errors.Join(errors.New("the command server did not upgrade the connection"), response.Body.Close())
	}
	return conn, nil
}

type halfCloser interface {
	io.ReadWriteCloser
	CloseWrite() error
}

// switchProtocol answers such a request, and takes its connection. The reader holds what had been read ahead.
func switchProtocol(w http.ResponseWriter, protocol string) (net.Conn, *bufio.Reader, error) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		refuse(w, http.StatusBadRequest, "the connection cannot be upgraded")
		return nil, nil, err
	}
	head := "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: " + protocol + "\r\n\r\n"
	if _, err := io.WriteString(conn, head); err != nil {
		return nil, nil, errors.Join(err, conn.Close())
	}
	return conn, buffered.Reader, nil
}
