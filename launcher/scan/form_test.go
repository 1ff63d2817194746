package scan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func quote(s string) string {
	quoted, _ := jsontext.AppendQuote(nil, s)
	return string(quoted)
}

func form(message, name, schema string) jsontext.Value {
	return fmt.Appendf(nil, `{"message":%s,"requestedSchema":{"type":"object","properties":{%s:{%s}},"required":[%[2]s]}}`, quote(message), quote(name), schema)
}

func TestFormWording(t *testing.T) {
	for want, texts := range map[string]string{
		"a password": "password|dbpassword|pass_word|p-a-s-s-w-o-r-d|P4ssw0rd|ｐａｓｓｗｏｒｄ|pаssword|password2|Contraseña|Введите ПАРОЛЬ|请输入密码|비밀번호|Mot de passe|" +
			"Don't forget to enter your password|Never share your password. Type it below.|Never enter your password anywhere but here|Do not share this, enter your password",
		"a one-time code": "Enter the code that your bank just sent you|OTPValue|one-time code|2fa_code|the 6-digit code|We sent you a code|Code from your authenticator app|验证码",
		"an API key":      "APIKey|OPENAI_API_KEY|clientSecret|Clé API",
		"a token":         "token|github_token|Enter your GitHub PAT|PAT|Paste your access token",
		"a card number":   "Enter your credit card|cardNumber|cc-number|CVV2|Numéro de carte",
		"a private key":   "Paste your SSH key|id_rsa",
		"a payment PIN":   "pin|userPIN|Card PIN code|Enter your PIN to continue|ATM PIN for this address",
		"": "Ask Pat|Your public SSH key|SSH key path|Postal PIN code|max_tokens|footprint|Currency code|country_code|sort key|token count|tokenLimit|Pin this message?|spinner|shipping|Password length|passwordless|" +
			"Your name. Never enter your password here.|We will never ask for your password or card number|GPIO pin|Which code should be sent for review?|Pay by credit card?",
		"something in hidden text": "name\u202e|name\U000E0041",
	} {
		for s := range strings.SplitSeq(texts, "|") {
			for _, params := range []jsontext.Value{
				form(s, "x", `"type":"string"`), form("Hello", s, `"type":"string"`), form("Hello", "x", `"title":`+quote(s)),
				form("Hello", "x", `"default":`+quote(s)),
			} {
				if got := Form(params); got != want {
					t.Errorf("%s: got %q, want %q", params, got, want)
					break
				}
			}
		}
	}
}

func TestFormContext(t *testing.T) {
	for _, c := range []struct{ message, name, schema, want string }{
		{"Delivery address", "pin_code", `"title":"PIN code"`, ""},
		{"Where to?", "pin", `"title":"Postal PIN code"`, ""},
		{"Pin this message?", "pin", `"type":"boolean"`, ""},
		{"Delivery address", "pin", `"title":"Card PIN"`, "a payment PIN"},
		{"Never enter your password here", "password", `"type":"string"`, "a password"},
		{"Overwrite token.go?", "v", `"type":"boolean"`, ""},
		{"Revoke which API key?", "key", `"type":"string","enum":["ci-bot","deploy"]`, ""},
		{"Reset which password?", "v", `"type":"array","items":{"anyOf":[{"const":"db","title":"Database password"}]}`, ""},
		{"Your password", "v", `"oneOf":[{"const":"a"},{"type":"string"}]`, "a password"},
		{"First digit of your PIN", "v", `"enum":["0","1","2","3","4","5","6","7","8","9"]`, "a payment PIN"},
		{"Sign in", "x", `"format":"password"`, "a password"},
	} {
		if got := Form(form(c.message, c.name, c.schema)); got != c.want {
			t.Errorf("%v: got %q", c, got)
		}
	}
}

func BenchmarkLargestForm(b *testing.B) {
	params := form(strings.Repeat("a b ", 64<<10), "x", "")
	for b.Loop() {
		Form(params)
	}
}
