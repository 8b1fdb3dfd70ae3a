package sandbox

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"k8s.io/client-go/rest"
)

// Interceptor stands between a program, "hub" or "agent/NAME", and an API server, which next passes a request on to.
type Interceptor func(program string, w http.ResponseWriter, r *http.Request, next http.Handler)

// Intercept sets the Interceptor of a fleet that was started with Proxied. Nil lets everything through.
func (f *Fleet) Intercept(interceptor Interceptor) { f.interceptor.Store(&interceptor) }

// addressFor returns the host and port at which a program reaches a cluster's API server. Any proxy that this
// takes ends with the cluster that the program runs on.
func (f *Fleet) addressFor(program string, home, target *Cluster) (string, error) {
	address, err := url.Parse(target.Config.Host)
	if err != nil || !f.Proxied {
		return address.Host, err
	}
	certificate, err := tls.LoadX509KeyPair(target.file("tls.crt"), target.file("tls.key"))
	if err != nil {
		return "", err
	}
	quiet := log.New(io.Discard, "", 0)
	next := httputil.NewSingleHostReverseProxy(address)
	next.FlushInterval, next.ErrorLog = -1, quiet
	if next.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(target.Config)); err != nil {
		return "", err
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := f.interceptor.Load(); intercept != nil && *intercept != nil {
			(*intercept)(program, w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}))
	server.TLS, server.EnableHTTP2, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, true, quiet
	server.StartTLS()
	home.proxies = append(home.proxies, server)
	return server.Listener.Addr().String(), nil
}
