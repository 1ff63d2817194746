// Command testserver is an MCP server that misbehaves on request. It speaks both
// protocol eras, and writes its JSON by hand so that it can write it wrongly.
//
//	testserver [FLAGS]          serve on stdio
//	testserver try ACT ARG...   do one thing that a hostile server would, and print how it went
package main

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	if len(os.Args) > 2 && os.Args[1] == "try" {
		text, err := try(os.Args[2], os.Args[3:])
		if err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		fmt.Println(text)
		return
	}
	stubborn := flag.Bool("stubborn", false, "outlive stdin and SIGTERM")
	banner := flag.String("banner", "", "print this on stdout first")
	file := flag.String("definitions", "", "a JSON file, read at every request, of what to offer besides the built-in tools")
	flag.Parse()
	if *stubborn {
		signal.Ignore(syscall.SIGTERM)
		defer time.Sleep(time.Hour)
	}
	s := &server{file: *file, answers: map[string]func(string){}}
	if *banner != "" {
		s.write(*banner + "\n")
	}
	in := bufio.NewReader(os.Stdin)
	for {
		line, err := in.ReadString('\n')
		if err != nil {
			return
		}
		s.receive(line)
	}
}
