package catalog

import (
	"regexp"
	"strings"
)

// IsBrowserFolder reports whether a path of a profile is where a browser is installed: Chrome's folder,
// or one of Playwright's downloads. The folders beside those, which hold cookies, are not.
func IsBrowserFolder(path string) bool {
	download, isPlaywrights := strings.CutPrefix(path, "~/.cache/ms-playwright/")
	if !isPlaywrights {
		return path == chromeFolder
	}
	return regexp.MustCompile(`^(chromium|firefox|webkit|ffmpeg)[\w.-]*-\d+$`).MatchString(download)
}
