package profiles

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"corral/sandbox/egress"
)

const (
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits  = "0123456789"
	maxName = 64
)

// CheckName refuses a server name that is unsafe as a file name or shell word.
func CheckName(name string) error {
	if !madeOf(name, letters+digits+"._-", ".-") || len(name) > maxName {
		return fmt.Errorf("%q is not a valid server name\nhint: use 1 to %d letters, digits, \".\", \"_\" or \"-\", not starting with \".\" or \"-\"", name, maxName)
	}
	return nil
}

func isVariable(name string) bool { return madeOf(name, letters+digits+"_", digits) }

func madeOf(s, allowed, notFirst string) bool {
	return s != "" && strings.Trim(s, allowed) == "" && !strings.Contains(notFirst, s[:1])
}

func cleanVariable(name string) (string, error) {
	switch {
	case name == "HOME":
		return "", errors.New("HOME cannot be passed or set: each server has its own, at the usual path\nhint: remove it, and grant the folders that the server needs in [files]")
	case strings.Contains(name, "="):
		name, _, _ = strings.Cut(name, "=")
		return "", fmt.Errorf("%q is followed by \"=\", but only a name belongs here\nhint: give values as set = { NAME = \"value\" }", name)
	case !isVariable(name):
		return "", fmt.Errorf("%q is not a variable name\nhint: use letters, digits and \"_\", not starting with a digit", name)
	}
	return name, nil
}

func cleanText(s string) (string, error) {
	if strings.Contains(s, "\x00") {
		return "", fmt.Errorf("%q holds a NUL\nhint: remove it", s)
	}
	return s, nil
}

// cleanLiteral refuses variables where they would let the environment change
// what was approved.
func cleanLiteral(s string) (string, error) {
	if strings.Contains(s, "${") {
		return "", fmt.Errorf("%q holds a variable, and only the command's arguments may\nhint: write it out; \"~\" is your home folder", s)
	}
	return cleanText(s)
}

func cleanPath(s string) (string, error) {
	if _, err := cleanLiteral(s); err != nil {
		return "", err
	}
	if s != "~" && !strings.HasPrefix(s, "~/") && !path.IsAbs(s) {
		return "", fmt.Errorf("path %q is not absolute\nhint: start it with \"/\" or \"~/\"", s)
	}
	// What ".." means depends on links, so it cannot be cleaned away as text.
	if slices.Contains(strings.Split(s, "/"), "..") {
		return "", fmt.Errorf("path %q holds \"..\"\nhint: write the path that it leads to", s)
	}
	return path.Clean(s), nil
}

// cleanProgram leaves a relative path alone: "./x" and "x" are different programs.
func cleanProgram(s string) (string, error) {
	if strings.HasPrefix(s, "~") || path.IsAbs(s) {
		return cleanPath(s)
	}
	return cleanLiteral(s)
}

func cleanHelper(s string) (string, error) {
	if s == "" || s == "." || s == ".." || strings.Contains(s, "/") {
		return cleanPath(s)
	}
	return cleanProgram(s)
}

func cleanHost(private bool) cleaner {
	return func(pattern string) (string, error) {
		if _, err := cleanLiteral(pattern); err != nil {
			return "", err
		}
		_, err := egress.ParseHost(pattern, private)
		return pattern, err
	}
}
