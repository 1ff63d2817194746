package credential

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func drawn(r *rand.Rand, alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

const base62 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func TestFindsEveryFormat(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, f := range formats {
		for range 200 {
			token := f.prefix + drawn(r, base62, max(f.least, 20))
			if got := Find(`{"note":"use ` + token + `."}`); got != f.what {
				t.Fatalf("%s: got %q", token, got)
			}
		}
	}
	key := "-----BEGIN OPENSSH PRIVATE KEY-----\n" + drawn(r, base62, 70) + "\n"
	if Find(key) == "" || Find(strings.ReplaceAll(key, "\n", `\n`)) == "" {
		t.Error("missed a private key")
	}
}

func TestOrdinaryTextIsNoSecret(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, text := range []string{
		"ghp_" + strings.Repeat("x", 36), "AKIA" + "IOSFODNN7EXAMPLE", "task-" + drawn(r, base62, 48), "sk-learn is a library", "npm_config_registry",
		`if pem.startswith("-----BEGIN RSA PRIVATE KEY-----"): return parse(pem)`, "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
		"commit " + drawn(r, "0123456789abcdef", 40), "secret_key_base_for_the_development_environment_of_this_application",
		"ASIAPACIFICREGIONALHEADQUARTERS", "data:image/png;base64," + drawn(r, base62+"+/", 1<<20),
	} {
		if got := Find(text); got != "" {
			t.Errorf("%.80q is taken for %s", text, got)
		}
	}
}

func TestInWord(t *testing.T) {
	for line, want := range map[[2]string]bool{
		{"", "postgresql://app:postgres@localhost/db"}:        true,
		{"--api-key", "hunter2"}:                              true,
		{"", "--access-token=abc"}:                            true,
		{"--header", "Authorization: Bearer abc"}:             true,
		{"", "https://a.example/mcp?apiKey=abc"}:              true,
		{"", `{"password":"abc"}`}:                            true,
		{"", "9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c"}:              true,
		{"--dsn", "root:hunter2@tcp(db:3306)/x"}:              true,
		{"", "scott/tiger@db"}:                                true,
		{"-p", "hunter3"}:                                     true,
		{"", "-pS3cretPw"}:                                    true,
		{"--pw", "x"}:                                         true,
		{"-u", "ann:hunter2"}:                                 true,
		{"", "-port=80"}:                                      false,
		{"", "-p8080:80"}:                                     false,
		{"", "-pretty"}:                                       false,
		{"-p", "5432"}:                                        false,
		{"", "me@example.com"}:                                false,
		{"", "postgresql://localhost/db"}:                     false,
		{"--max-tokens", "100"}:                               false,
		{"--token-file", "/run/token"}:                        false,
		{"--auth", "--verbose"}:                               false,
		{"-y", "@modelcontextprotocol/server-filesystem@1.2"}: false,
		{"", "--local-timezone=America/New_York"}:             false,
		{"", "/home/u/Documents2024/ProjectX1"}:               false,
	} {
		if InWord(line[0], line[1]) != want {
			t.Errorf("%q: want %t", line, want)
		}
	}
}
