package source

import (
	"net/netip"
	"testing"
)

func TestCheckAddress(t *testing.T) {
	for address, want := range map[string]struct{ strict, withLoopback bool }{
		"192.0.2.7": {true, true}, "10.0.0.1": {true, true}, "2001:db8::1": {true, true},
		"127.0.0.1": {false, true}, "::1": {false, true}, "::ffff:127.0.0.1": {false, true}, "0.0.0.0": {false, true},
		"169.254.169.254": {}, "::ffff:169.254.169.254": {}, "fe80::1%eth0": {}, "fd00:ec2::254": {},
	} {
		for allow, allowed := range map[bool]bool{false: want.strict, true: want.withLoopback} {
			if err := (&Fetcher{AllowLoopback: allow}).checkAddress(netip.MustParseAddr(address)); (err == nil) != allowed {
				t.Errorf("%s with AllowLoopback=%v: %v", address, allow, err)
			}
		}
	}
}
