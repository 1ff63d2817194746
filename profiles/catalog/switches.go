package catalog

import "regexp"

// IsDownloadSwitch reports whether a variable only tells an install script whether to skip a download.
func IsDownloadSwitch(name, value string) bool {
	isSwitch := regexp.MustCompile(`(?i)^([a-z]\w*_)?SKIP_(\w+_)?DOWNLOAD$`).MatchString(name)
	return isSwitch && regexp.MustCompile(`(?i)^(1|0|true|false|yes|no|on|off)$`).MatchString(value)
}

// fixDownloadSwitches puts their values into the profile, since `corral update` installs without the entry.
func (d *draft) fixDownloadSwitches() {
	for name, value := range d.server.Env {
		if IsDownloadSwitch(name, value) {
			d.set(name, value)
		}
	}
}
