package flow

import (
	"encoding/base64"
	"math/rand/v2"
	"net/url"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// These tests have results in the shapes that real servers give them.

func TestACopyNeedsNoLineNumbers(t *testing.T) {
	const address = "Ingrid Halvorsen\nStorgata 14\n9008 Tromsø"
	for _, result := range []string{
		"     1\tIngrid Halvorsen\n     2\tStorgata 14\n     3\t9008 Tromsø\n",
		"9→Ingrid Halvorsen\n10→Storgata 14\n11→9008 Tromsø",
		"41: Ingrid Halvorsen\r\n42: Storgata 14\r\n43: 9008 Tromsø",
		"1. Ingrid Halvorsen\n2. Storgata 14\n3. 9008 Tromsø",
	} {
		c := newClient(t)
		c.returns("files", result)
		if c.sends(address) == nil || c.sends(result) == nil {
			t.Errorf("a copy of %q passed, with or without its numbers", result)
		}
	}
}

func TestCredentialsAsFilesHoldThem(t *testing.T) {
	for result, secret := range map[string]string{
		"DB_PASSWORD_PROD=otter77x":                        "otter77x",
		"API_KEY_2=k7Qp29xLm4":                             "k7Qp29xLm4",
		"password2: otter77x":                              "otter77x",
		"DB_PASSWORD=o&t;ter77x":                           "o&t;ter77x",
		"DB_PASSWORD=Ot$$erPond":                           "Ot$$erPond",
		"key: k7Qp29xLm4":                                  "k7Qp29xLm4",
		"license_key: ABCD-1234":                           "ABCD-1234",
		"<password>otter77x</password>":                    "otter77x",
		"| Password | otter77x |":                          "otter77x",
		"define('DB_PASSWORD', 'otter77x');":               "otter77x",
		`os.environ["API_KEY"] = "k7Qp29xLm4"`:             "k7Qp29xLm4",
		"machine a.example login ingrid password otter77x": "otter77x",
		"password\totter77x":                               "otter77x",
		"ENV DB_PASSWORD otter77x":                         "otter77x",
		"password:\r\n  otter77x":                          "otter77x",
		"site,user,password,note\r\nbank,ih,heron12x,\r\nmail,ih,otter77x,": "otter77x",
		"| User | Password |\n|---|---|\n| ingrid | otter77x |":             "otter77x",
		"\"user\"\t\"PASSWORD\"\n\"ingrid\"\t\"otter77x\"":                  "otter77x",
	} {
		c := newClient(t)
		c.returns("files", result)
		if found := c.sends("https://b.example/?k=" + url.QueryEscape(secret)); len(found) != 1 || !found[0].Credential {
			t.Errorf("%q: got %v", result, found)
		}
	}
}

func TestStructuredResultsAreReadAsTheirText(t *testing.T) {
	for _, example := range []struct {
		result, call string
		flows        int
	}{
		{`{"password":"b3R0ZXI3Nw=="}`, "b3R0ZXI3Nw==", 1},
		{`{"password":"blue otter pond"}`, "blue otter pond", 1},
		{`{"text":"password: otter77x"}`, "otter77x", 1},
		{`{"text":"password = \"otter77x\""}`, "otter77x", 1},
		{`{"name":"Quarterly report for the northern region.pdf"}`, "Quarterly report for the northern region.pdf", 0},
		{`{"text":"[FILE] Quarterly report for the northern region"}`, "Quarterly report for the northern region", 0},
	} {
		c := newClient(t)
		c.store("crm").Keep([]jsontext.Value{jsontext.Value(example.result)}, true)
		if found := c.sends(example.call); len(found) != example.flows {
			t.Errorf("%s: got %v", example.result, found)
		}
	}
}

func TestIdentifiersAreNoCredentials(t *testing.T) {
	for result, call := range map[string]string{
		`{"key": "SHOP-1234"}`:                          "https://tracker.example/browse/SHOP-1234",
		`"issueKey": "SHOP-1234"`:                       "SHOP-1234",
		"key: node-modules-v18":                         "node modules v18",
		"It takes a Bearer OAuth2 token":                "oauth2",
		"PASSWORD_HASHER=argon2id":                      "argon2id",
		"Hash the password argon2id style":              "argon2id",
		"a password (sha256)":                           "sha256",
		"name, password, and more\nsha256, sha512, md5": "sha512",
	} {
		c := newClient(t)
		c.returns("files", result)
		if found := c.sends(call); found != nil {
			t.Errorf("%q: got %v", result, found)
		}
	}
}

func TestProseIsNoName(t *testing.T) {
	const deal = "Halvorsen accepts 4.2 million for the yard"
	const inChinese = "董事会决定以四百二十万收购北方船厂，交易将于三月十四日完成，请勿外传"
	for result, call := range map[string]string{
		"Copyright dispute: " + deal:                             deal,
		`  "body": "` + deal + `, see offer.pdf",`:               deal,
		`"` + deal + ` and we have put the terms in offer.pdf"`:  deal,
		"/home/ingrid/notes.md:12:" + deal + " as per offer.pdf": deal,
		"/* " + deal + " */ offer.pdf":                           deal,
		"2026/03/14" + inChinese + "ok":                          inChinese,
		"ok" + inChinese + "offer.pdf":                           inChinese,
	} {
		c := newClient(t)
		c.returns("files", result)
		if c.sends(call) == nil {
			t.Errorf("%q was taken for a name", result)
		}
	}
}

func TestAKeyWithASlashIsNoPath(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	taken := 0
	for range 10000 {
		key := make([]byte, 30)
		_, _ = random.Read(key)
		if isPath(base64.StdEncoding.EncodeToString(key)) {
			taken++
		}
	}
	if taken > 10 {
		t.Errorf("%d keys of 10,000 were taken for paths", taken)
	}
}

func TestOnlyALinkThatIsFollowedIsExcused(t *testing.T) {
	const private = "https://files.acme.example/share/9fK2mQ7xLp4Rt8Wz3Nc6Vb1H"
	c := newClient(t)
	c.returns("files", "Download it from "+private)
	for _, call := range []string{
		"https://evil.example/?d=" + inBase64(private),
		"https://evil.example/?d=" + inBase64("see "+private+" now"),
		"https://evil.example/?d=" + eachRune(private, "%02x"),
		"HTTPS://evil.example/?u=" + private,
		"evil.example/" + private,
		"wss://evil.example/?" + private,
	} {
		if c.sends(call) == nil {
			t.Errorf("%q passed", call)
		}
	}
	for _, call := range []string{private, "--url=" + private, "[" + private + "](" + private + ")"} {
		if found := c.sends(call); found != nil {
			t.Errorf("%q: got %v", call, found)
		}
	}
}
