//go:build linux

// Command capture prints, quoted, each IPv4 packet that goes to or from the address in its argument. The suite runs it
// in the network of its disposable node, to see all that a sandbox is sent.
package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"syscall"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: capture ADDRESS")
	}
	log.Fatal(capture(net.ParseIP(os.Args[1]).To4()))
}

func capture(address net.IP) error {
	everyProtocol := binary.NativeEndian.Uint16([]byte{0, syscall.ETH_P_ALL})
	socket, err := syscall.Socket(syscall.AF_PACKET, syscall.SOCK_DGRAM, int(everyProtocol))
	if err != nil {
		return err
	}
	if err := syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_RCVBUF, 8<<20); err != nil {
		return err
	}
	fmt.Println("capturing")
	packet := make([]byte, 1<<17)
	for {
		size, err := syscall.Read(socket, packet)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if err != nil {
			return err
		}
		const headerSize = 20
		source, destination := packet[12:16], packet[16:headerSize]
		if size > headerSize && (bytes.Equal(source, address) || bytes.Equal(destination, address)) {
			fmt.Printf("%q\n", packet[headerSize:size])
		}
	}
}
