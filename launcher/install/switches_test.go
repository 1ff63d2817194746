package install

import (
	"slices"
	"testing"
)

func TestAnInstallGetsOnlyDownloadSwitches(t *testing.T) {
	got := downloadSwitches(map[string]string{
		"PUPPETEER_SKIP_DOWNLOAD":          "true",
		"PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD": "1",
		"OTHER_SKIP_DOWNLOAD":              "hunter2",
		"LINES_SKIP_DOWNLOAD":              "true\nhunter2",
		"SKIP_DOWNLOAD_TOKEN":              "1",
		"A=B_SKIP_DOWNLOAD":                "1",
		"DEBUG":                            "true",
	})
	want := []string{"PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD=1", "PUPPETEER_SKIP_DOWNLOAD=true"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
