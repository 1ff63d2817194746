package egress

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"net/netip"
	"strings"
	"time"
)

// validity outlasts any run. The key is gone when the launcher exits.
const validity = 365 * 24 * time.Hour

// An authority vouches for the intercepted hosts, to one sandbox.
type authority struct {
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// Certify makes the CA that r's intercepts need, and returns its certificate as
// PEM for the sandbox to trust. Its key never leaves this process.
func (r *Rules) Certify() ([]byte, error) {
	template := &x509.Certificate{
		Subject: pkix.Name{Organization: []string{"corral, for one run"}},
		IsCA:    true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
		// A kind of name with no permitted entry would be unconstrained.
		PermittedDNSDomainsCritical: true,
		PermittedDNSDomains:         []string{"invalid"},
		PermittedIPRanges:           []*net.IPNet{only(net.IPv4zero.To4())},
	}
	for _, in := range r.Intercepts {
		if in.Host.Any() || in.Host.name == "" {
			return nil, errors.New("an intercept must name its host")
		}
		names, ips := subjects(strings.TrimPrefix(in.Host.name, "*."))
		template.PermittedDNSDomains = append(template.PermittedDNSDomains, names...)
		for _, ip := range ips {
			template.PermittedIPRanges = append(template.PermittedIPRanges, only(ip))
		}
	}
	ca, err := issue(template, nil)
	if err != nil {
		return nil, err
	}
	r.authority = ca
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.cert.Raw}), nil
}

func only(ip net.IP) *net.IPNet { return &net.IPNet{IP: ip, Mask: net.CIDRMask(8*len(ip), 8*len(ip))} }

// subjects returns what a client may have called the host that rules call name.
func subjects(name string) ([]string, []net.IP) {
	if name == localhost || name == loopback4 || name == loopback6 {
		return []string{localhost}, []net.IP{net.ParseIP(loopback4).To4(), net.IPv6loopback}
	}
	if addr, err := netip.ParseAddr(name); err == nil {
		return nil, []net.IP{addr.AsSlice()}
	}
	return []string{name}, nil
}

func (a *authority) certificate(t target) (*tls.Certificate, error) {
	template := &x509.Certificate{
		Subject:  pkix.Name{Organization: []string{"corral"}},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	template.DNSNames, template.IPAddresses = subjects(t.name)
	leaf, err := issue(template, a)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{leaf.cert.Raw}, PrivateKey: leaf.key}, nil
}

// issue makes a key and its certificate, which is self-signed if issuer is nil.
func issue(template *x509.Certificate, issuer *authority) (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer = &authority{template, key}
	}
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().Add(validity)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.cert, key.Public(), issuer.key)
	if err != nil {
		return nil, err
	}
	cert, err := x509.ParseCertificate(der)
	return &authority{cert, key}, err
}
