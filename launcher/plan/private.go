package plan

import (
	"slices"
	"strings"

	"corral/launcher/credential"
	"corral/launcher/wordlist"
	"corral/profiles/catalog"
)

// harmlessVariables say only how a program is to behave. Any other that the client passes may hold a credential.
const harmlessVariables = "LANG LANGUAGE TZ TERM COLORTERM NO_COLOR FORCE_COLOR CI DEBUG LOG_LEVEL FASTMCP_LOG_LEVEL " +
	"NODE_ENV NODE_NO_WARNINGS PYTHONIOENCODING PYTHONUNBUFFERED PYTHONUTF8 DO_NOT_TRACK"

// harmlessBeginnings are the first words of a locale's variables, and of switches.
const harmlessBeginnings = "LC DISABLE ENABLE"

// HasPrivateAccess reports whether the server can return something that a stranger could not get: it has files,
// private hosts, a port to which the user's programs connect, or a credential.
// A remote server's login is no part of a profile, so the caller adds that.
func (l *Lock) HasPrivateAccess() bool {
	profile := l.Profile
	if len(profile.Network.AllowPrivate) > 0 || len(profile.Network.Listen) > 0 || len(profile.Secrets) > 0 {
		return true
	}
	if profile.IsRemote() {
		urlMayHoldKey := len(profile.Variables()) > 0 || credential.InWord("", profile.URL)
		return profile.OnLoopback() || len(profile.Headers) > 0 || urlMayHoldKey
	}
	return l.hasUsersFiles() || l.mayHoldCredential()
}

// hasUsersFiles is PrivateFiles, but for reading the folder in which a browser is installed.
func (l *Lock) hasUsersFiles() bool {
	rest := *l
	rest.Profile.Files.Read = slices.DeleteFunc(slices.Clone(l.Profile.Files.Read), catalog.IsBrowserFolder)
	return rest.PrivateFiles()
}

// mayHoldCredential judges a value that is written in the profile by its name and looks, and one from the client by its name.
func (l *Lock) mayHoldCredential() bool {
	profile := l.Profile
	for _, name := range slices.Concat(profile.Env.Pass, profile.Variables()) {
		if !isHarmless(name) {
			return true
		}
	}
	for name, value := range profile.Env.Set {
		if credential.Named(name) || credential.InWord("", value) {
			return true
		}
	}
	previous := ""
	for _, word := range profile.Command {
		if credential.InWord(previous, word) {
			return true
		}
		previous = word
	}
	return false
}

func isHarmless(variable string) bool {
	if first, _, _ := strings.Cut(variable, "_"); wordlist.Has(harmlessBeginnings, first) {
		return !credential.Named(variable)
	}
	return wordlist.Has(harmlessVariables, variable)
}
