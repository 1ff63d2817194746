package main

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/net/websocket"
)

// converse sends three lines to a host, each once the last is answered: over one
// HTTP exchange of the given version, or a WebSocket.
func converse(kind, host, variable string) (string, error) {
	header := http.Header{"Authorization": {"Bearer " + os.Getenv(variable)}}
	var in io.Reader
	var out io.Writer
	if kind == "socket" {
		config, err := websocket.NewConfig("wss://"+host+"/socket", "https://"+host)
		if err != nil {
			return "", err
		}
		config.Header = header
		conn, err := websocket.DialConfig(config)
		if err != nil {
			return "", err
		}
		in, out = conn, conn
	} else {
		body, w := io.Pipe()
		request, err := http.NewRequest(http.MethodPost, "https://"+host+"/duplex", io.MultiReader(strings.NewReader("zero\n"), body))
		if err != nil {
			return "", err
		}
		request.Header = header
		response, err := (&http.Transport{ForceAttemptHTTP2: kind == "HTTP/2.0", TLSClientConfig: &tls.Config{}}).RoundTrip(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		defer w.Close()
		if in, out = response.Body, w; response.Proto != kind {
			return "", fmt.Errorf("it is %s", response.Proto)
		}
	}
	heard, answers := "", bufio.NewReader(in)
	for _, word := range []string{"one", "two", "three"} {
		if _, err := io.WriteString(out, word+map[bool]string{false: "\n"}[kind == "socket"]); err != nil {
			return heard, err
		}
		for !strings.Contains(heard, word+" STANDIN") {
			c, err := answers.ReadByte()
			if err != nil {
				return heard, err
			}
			heard = strings.ReplaceAll(heard+string(c), os.Getenv(variable), "STANDIN")
		}
	}
	return heard, nil
}

// get returns the milliseconds that a request takes, as the mean of some on a warm connection.
func get(address string, repeats int) (string, error) {
	var start time.Time
	for i := range repeats + 1 {
		method := http.MethodGet
		if i == 0 {
			method = http.MethodHead
		}
		request, err := http.NewRequest(method, address, nil)
		if err != nil {
			return "", err
		}
		request.Header.Set("Authorization", os.Getenv("TOKEN"))
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return "", err
		}
		if _, err := io.Copy(io.Discard, response.Body); errors.Join(err, response.Body.Close()) != nil || response.StatusCode != http.StatusOK {
			return response.Status, errors.New("the request failed")
		}
		if i == 0 {
			start = time.Now()
		}
	}
	return fmt.Sprint(time.Since(start).Seconds() * 1000 / float64(repeats)), nil
}

// crowd has so many connections open at once, and checks that each echoes its own number.
func crowd(address string, count int) error {
	conns := make([]net.Conn, count)
	for i := range conns {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		defer conn.Close()
		conns[i] = conn
		fmt.Fprintln(conn, i)
	}
	for i, conn := range conns {
		var echoed int
		if _, err := fmt.Fscanf(bufio.NewReader(conn), "hello\n%d\n", &echoed); err != nil || echoed != i {
			return fmt.Errorf("connection %d gave %d: %w", i, echoed, err)
		}
	}
	return nil
}
