package main

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/net/websocket"
)

// connect returns all that a peer says.
func connect(network, address string) (string, error) {
	const patience = 10 * time.Second
	conn, err := net.DialTimeout(network, address, patience)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	text, err := io.ReadAll(conn)
	return string(text), err
}

// ownSocket listens on a Unix socket, and connects to it.
func ownSocket(path string) error {
	if _, err := net.Listen("unix", path); err != nil {
		return err
	}
	_, err := net.Dial("unix", path)
	return err
}

// converse sends three words to a host, each once the last is answered. Kind is "socket" for a WebSocket,
// or else the version of one HTTP exchange. The variable holds the token.
func converse(kind, host, variable string) (string, error) {
	token := os.Getenv(variable)
	header := http.Header{"Authorization": {"Bearer " + token}}
	if kind == "socket" {
		return converseOnSocket(host, header, token)
	}
	body, out := io.Pipe()
	request, err := http.NewRequest(http.MethodPost, "https://"+host+"/duplex", io.MultiReader(strings.NewReader("zero\n"), body))
	if err != nil {
		return "", err
	}
	request.Header = header
	transport := &http.Transport{ForceAttemptHTTP2: kind == "HTTP/2.0", TLSClientConfig: &tls.Config{}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	defer out.Close()
	if response.Proto != kind {
		return "", fmt.Errorf("it is %s", response.Proto)
	}
	return takeTurns(response.Body, out, "\n", token)
}

func converseOnSocket(host string, header http.Header, token string) (string, error) {
	config, err := websocket.NewConfig("wss://"+host+"/socket", "https://"+host)
	if err != nil {
		return "", err
	}
	config.Header = header
	conn, err := websocket.DialConfig(config)
	if err != nil {
		return "", err
	}
	return takeTurns(conn, conn, "", token)
}

// takeTurns expects each word back with the token after it. It returns what it heard, with STANDIN for the token.
func takeTurns(in io.Reader, out io.Writer, ending, token string) (heard string, err error) {
	answers := bufio.NewReader(in)
	for _, word := range []string{"one", "two", "three"} {
		if _, err := io.WriteString(out, word+ending); err != nil {
			return heard, err
		}
		for !strings.Contains(heard, word+" STANDIN") {
			c, err := answers.ReadByte()
			if err != nil {
				return heard, err
			}
			heard = strings.ReplaceAll(heard+string(c), token, "STANDIN")
		}
	}
	return heard, nil
}

// get returns the milliseconds that a request takes, as the mean of some on a warm connection.
func get(address string, repeats int) (string, error) {
	if err := fetch(http.MethodHead, address); err != nil {
		return "", err
	}
	start := time.Now()
	for range repeats {
		if err := fetch(http.MethodGet, address); err != nil {
			return "", err
		}
	}
	return fmt.Sprint(time.Since(start).Seconds() * 1000 / float64(repeats)), nil
}

func fetch(method, address string) error {
	request, err := http.NewRequest(method, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", os.Getenv("TOKEN"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the request failed: %s", response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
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
