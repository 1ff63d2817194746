package sandbox

import (
	"os"
	"slices"
	"strings"
)

// bundlePath is in the root, which no policy can grant.
const bundlePath = "/corral-ca.pem"

// systemBundles are where distributions keep their trusted CAs. The first that exists counts.
var systemBundles = [...]string{
	"/etc/ssl/certs/ca-certificates.crt", // Debian, Arch, Alpine
	"/etc/pki/tls/certs/ca-bundle.crt",   // Fedora
	"/etc/ssl/ca-bundle.pem",             // openSUSE
	"/etc/ssl/cert.pem",
}

// bundleVariables each name a file of trusted CAs.
var bundleVariables = [...]string{
	"SSL_CERT_FILE",       // OpenSSL, Go, httpx, uv
	"NODE_EXTRA_CA_CERTS", // Node
	"REQUESTS_CA_BUNDLE",  // requests
	"PIP_CERT",            // pip
	"CURL_CA_BUNDLE",      // curl
	"GIT_SSL_CAINFO",      // git
}

// trust makes the command trust the network's own CAs as well as the system's.
// It returns the text of the file at bundlePath, or "" if none is needed.
func (p *Policy) trust() (string, error) {
	bundle := slices.Clone(p.Network.CAs)
	if len(p.Network.Intercepts) > 0 {
		ca, err := p.Network.Certify()
		if err != nil {
			return "", err
		}
		bundle = append(ca, bundle...)
	}
	if len(bundle) == 0 {
		return "", nil
	}
	for _, path := range systemBundles {
		if system, err := os.ReadFile(path); err == nil {
			bundle = slices.Concat(bundle, []byte("\n"), system)
			break
		}
	}
	p.Env = slices.DeleteFunc(slices.Clone(p.Env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(bundleVariables[:], name)
	})
	for _, name := range bundleVariables {
		p.Env = append(p.Env, name+"="+bundlePath)
	}
	return string(bundle), nil
}
