package egress

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// This file has the only lookups that leave the sandbox: the two by which mongodb+srv:// finds a cluster.
// Their answers allow nothing. The hosts that they name must be listed like any other.

const (
	// mongoService is fixed, since labels of the server's choosing would carry data out.
	mongoService = "_mongodb._tcp."
	mongoPort    = 27017

	maxRecordLookups = 16 // at once
	recordTimeout    = 10 * time.Second
	recordTTL        = 60  // seconds
	maxTextPiece     = 255 // bytes
)

// serveRecords takes a query if it asks for a cluster's SRV record, or the TXT record of a listed name.
func (g *Gateway) serveRecords(conn net.PacketConn, from net.Addr, query []byte) (taken bool) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil || header.Response || header.OpCode != 0 {
		return false
	}
	q, err := parser.Question()
	if err != nil {
		return false
	}
	answer := func(code dnsmessage.RCode, records []dnsmessage.ResourceBody) {
		if reply, err := recordReply(header, q, code, records).Pack(); err == nil {
			_, _ = conn.WriteTo(reply, from) // the client asks again
		}
	}
	host, ok := recordHost(q)
	switch {
	case !ok:
		return false
	case g.rules.Load().lists(host):
	case q.Type == dnsmessage.TypeSRV:
		g.deny(Denial{Action: "resolve", Target: host, Reason: "not in network.allow", Fix: ClusterPattern(host)})
		answer(dnsmessage.RCodeNameError, nil)
		return true
	default:
		return false
	}
	if g.recordLookups.Load() >= maxRecordLookups {
		answer(dnsmessage.RCodeServerFailure, nil)
		return true
	}
	g.recordLookups.Add(1)
	g.running.Go(func() {
		defer g.recordLookups.Add(-1)
		answer(lookUpRecords(g.ctx, q.Type, host))
	})
	return true
}

// recordHost returns the host that a question is about, if the question is of a kind that may leave.
func recordHost(q dnsmessage.Question) (host string, ok bool) {
	host = foldName(q.Name.String())
	switch q.Type {
	case dnsmessage.TypeSRV:
		host, ok = strings.CutPrefix(host, mongoService)
	case dnsmessage.TypeTXT:
		ok = true
	}
	return host, ok && validName(host) && !isLocalhost(host)
}

// lists reports whether an entry other than "*" covers name. That one is for the
// public web, and must not open the records of the user's private network.
func (r Rules) lists(name string) bool {
	return slices.ContainsFunc(r.Hosts, func(h Host) bool { return !h.Any() && h.matches(name) })
}

// ClusterPattern returns the entry to offer for a cluster. Its members are its siblings, which are
// included where they have a subdomain to themselves, as in cluster0.ab1cd.mongodb.net.
func ClusterPattern(cluster string) string {
	_, domain, _ := strings.Cut(cluster, ".")
	siblings := target{"*." + domain, mongoPort}.String()
	if _, bad := parseHost(siblings, false); bad == nil && strings.Count(domain, ".") >= 2 {
		return siblings
	}
	return target{cluster, mongoPort}.String()
}

// lookUpRecords asks the user's resolver anew, so nothing of the server's packet leaves but the name.
func lookUpRecords(ctx context.Context, kind dnsmessage.Type, host string) (dnsmessage.RCode, []dnsmessage.ResourceBody) {
	ctx, cancel := context.WithTimeout(ctx, recordTimeout)
	defer cancel()
	lookUp := lookUpText
	if kind == dnsmessage.TypeSRV {
		lookUp = lookUpMembers
	}
	records, err := lookUp(ctx, host+".") // with the dot, no search domain is tried
	failure, _ := errors.AsType[*net.DNSError](err)
	absent := failure != nil && failure.IsNotFound
	if err != nil && !absent {
		return dnsmessage.RCodeServerFailure, nil
	}
	return dnsmessage.RCodeSuccess, records
}

func lookUpMembers(ctx context.Context, cluster string) (records []dnsmessage.ResourceBody, err error) {
	_, members, err := net.DefaultResolver.LookupSRV(ctx, "", "", mongoService+cluster)
	for _, m := range members {
		if name, err := dnsmessage.NewName(m.Target); err == nil {
			records = append(records, &dnsmessage.SRVResource{Priority: m.Priority, Weight: m.Weight, Port: m.Port, Target: name})
		}
	}
	return records, err
}

func lookUpText(ctx context.Context, host string) (records []dnsmessage.ResourceBody, err error) {
	texts, err := net.DefaultResolver.LookupTXT(ctx, host)
	for _, text := range texts {
		var pieces []string
		for len(text) > maxTextPiece {
			pieces = append(pieces, text[:maxTextPiece])
			text = text[maxTextPiece:]
		}
		records = append(records, &dnsmessage.TXTResource{TXT: append(pieces, text)})
	}
	return records, err
}

func recordReply(
	query dnsmessage.Header, q dnsmessage.Question, code dnsmessage.RCode, records []dnsmessage.ResourceBody,
) *dnsmessage.Message {
	reply := &dnsmessage.Message{
		Header: dnsmessage.Header{
			ID: query.ID, Response: true, RCode: code,
			Authoritative: true, RecursionDesired: query.RecursionDesired, RecursionAvailable: true,
		},
		Questions: []dnsmessage.Question{q},
	}
	for _, record := range records {
		header := dnsmessage.ResourceHeader{Name: q.Name, Class: dnsmessage.ClassINET, TTL: recordTTL}
		reply.Answers = append(reply.Answers, dnsmessage.Resource{Header: header, Body: record})
	}
	return reply
}
