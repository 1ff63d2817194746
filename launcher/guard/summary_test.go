package guard

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/credential"
)

func logged(tool, arguments string) string {
	return string(summary{maxValue: argumentValue, room: argumentTotal, types: credential.Types(tool)}.of(jsontext.Value(arguments)))
}

func TestPasswordsStayOutOfTheLog(t *testing.T) {
	for _, arguments := range []string{
		`{"text":"hunter2","element":"Password field"}`, `{"fields":[{"name":"PIN","value":"hunter2"}]}`, `{"selector":"#userPwd","value":"hunter2"}`,
		`{"content":"A=1\nDB_PASSWORD=hunter2\n"}`, `{"content":"db:\n  password: my hunter2"}`, `{"body":"{\"secret\": \"hunter2\"}"}`,
		`{"c":"mysql -u root -phunter2 db"}`, `{"c":"tool --pw hunter2"}`, `{"argv":["--password","hunter2"]}`, `{"c":"curl -u ann:hunter2 x"}`,
		`{"sql":"ALTER USER a WITH PASSWORD 'hunter2'"}`, `{"sql":"CREATE USER a IDENTIFIED BY 'hunter2'"}`, `{"q":"My password is hunter2"}`,
		`{"c":"see http://a/ and psql postgres://a:hunter2@db"}`, `{"dsn":"Server=a;Pwd=hunter2;"}`, `{"x":"<Password>hunter2</Password>"}`,
		`{"js":"page.fill('#password', 'hunter2')"}`, `{"x":"Myhunter2!"}`, `{"passwords":["a",{"b":"hunter2"}]}`,
	} {
		if got := logged("echo", arguments); strings.Contains(got, "hunter2") || !jsontext.Value(got).IsValid() {
			t.Errorf("%s is logged as %s", arguments, got)
		}
	}
	if got := logged("fill", `{"uid":"1_4","value":"hunter2"}`); got != `{"uid":"1_4","value":"[masked]"}` {
		t.Errorf("typed text is logged as %s", got)
	}
	for _, arguments := range []string{
		`{"path":"/src/auth/password.ts","head":5}`, `{"to":"ann2@acme.com","text":"Please reset your password soon."}`, `{"c":"mkdir -p a/b"}`,
	} {
		if got := logged("echo", arguments); got != arguments {
			t.Errorf("%s is logged as %s", arguments, got)
		}
	}
}
