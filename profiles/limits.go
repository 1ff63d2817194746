package profiles

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"corral/sandbox"
	"corral/sandbox/hint"

	"github.com/docker/go-units"
)

const (
	defaultProcesses = 1024
	defaultTimeout   = 10 * time.Minute
	defaultRate      = 1200

	minMemory = 32 << 20
	maxCount  = 1 << 30
)

// Limits bound a server's use of time and of the machine. Zero values stand for the defaults.
type Limits struct {
	Memory         string `json:"memory,omitempty"`
	Processes      *int   `json:"processes,omitzero"`
	CallTimeout    string `json:"call_timeout,omitempty"`
	CallsPerMinute *int   `json:"calls_per_minute,omitzero"`
	Idle           string `json:"idle,omitempty"`
}

// Machine returns the limits that the sandbox enforces.
func (l Limits) Machine() sandbox.Limits {
	bytes, _ := units.RAMInBytes(cmp.Or(l.Memory, "0")) // checked when it was read
	limits := sandbox.Limits{Processes: defaultProcesses, Memory: bytes}
	if l.Processes != nil {
		limits.Processes = *l.Processes
	}
	return limits
}

func cleanSize(s string) (string, error) {
	if bytes, err := units.RAMInBytes(s); err != nil || bytes < minMemory {
		return "", hint.Errorf("%q is not a size of 32MiB or more", s).
			Hint(`write it like "512MiB" or "2GiB"`)
	}
	return s, nil
}

// Timeout is how long a request may go without an answer or progress.
func (l Limits) Timeout() time.Duration {
	if d, err := time.ParseDuration(l.CallTimeout); err == nil {
		return d
	}
	return defaultTimeout
}

// IdleTime is how long a server may go without a call before it is stopped, or 0 for ever.
func (l Limits) IdleTime() time.Duration {
	d, _ := time.ParseDuration(l.Idle) // checked when it was read
	return d
}

// Rate is the most calls in a minute, or 0 for any number.
func (l Limits) Rate() int {
	if l.CallsPerMinute != nil {
		return *l.CallsPerMinute
	}
	return defaultRate
}

func cleanDuration(s string) (string, error) {
	d, err := time.ParseDuration(s)
	if err != nil || d <= 0 {
		return "", hint.Errorf("%q is not a length of time", s).Hint(`write it like "30s", "10m" or "24h"`)
	}
	return d.String(), nil
}

// cleanIdle keeps the spelling, since "15m" reads better on a screen than "15m0s".
func cleanIdle(s string) (string, error) {
	_, err := cleanDuration(s)
	return s, err
}

// A count is an optional whole number, from least up.
type count struct {
	to    **int
	least int64
}

func (v count) read(raw any) error {
	n, ok := raw.(int64)
	if !ok || n < v.least || n > maxCount {
		return typeError(fmt.Sprintf("a whole number, %d or more", v.least))
	}
	*v.to = new(int(n))
	return nil
}

func (v count) format() string {
	if *v.to == nil {
		return ""
	}
	return strconv.Itoa(**v.to)
}
