package sandbox

import (
	"strings"
	"testing"
)

func TestGitConfigLosesItsCredentials(t *testing.T) {
	got := harmlessGitConfig("\uFEFF[Init]\r\n\tdefaultBranch = trunk # hunter2\r\n" + `[core] autocrlf
	askPass = echo hunter2 \
	eol = hunter2
[url "https://ada:hunter2@git.example/"]
	insteadOf = https://git.example/
	eol = hunter2
[http]
	extraHeader = Authorization: hunter2
[user]
	name = "Ada; L" ; hunter2
	password = hunter2
[include]
	path = hunter2
`)
	_, got, _ = strings.Cut(got, "\n")
	if want := "[init]\n\tdefaultbranch = trunk\n[core]\n\tautocrlf \n[user]\n\tname = \"Ada; L\"\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestMavenSettingsLoseTheirCredentials(t *testing.T) {
	got := harmlessMavenSettings(`<settings xmlns="http://maven.apache.org/SETTINGS/1.2.0"><!-- hunter2 -->
		<servers><server><password>hunter2</password></server></servers>
		<mirrors><mirror><url>https://ada:hunter2@m.example</url></mirror>
		<mirror><url>https://m.example/hunter2/maven</url></mirror><mirror><url>https://m.example#hunter2</url></mirror>
		<mirror><id>m</id><mirrorOf>*</mirrorOf><url>https://m.example</url></mirror></mirrors></settings>`)
	want := "<settings><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>https://m.example</url></mirror></mirrors></settings>\n"
	if got != want {
		t.Errorf("got %q", got)
	}
}

func TestSettingsThatAreGrantedOrDeniedGetNoCopy(t *testing.T) {
	for _, access := range []Access{Read, Hidden} {
		if steps := newLayout("/home/ada", []Grant{{"/etc", access}}).settingsSteps(); steps != nil {
			t.Errorf("access %d: got %+v", access, steps)
		}
	}
}
