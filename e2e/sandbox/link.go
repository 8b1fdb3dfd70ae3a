package sandbox

import (
	"context"
	"io"
	"net"
	"sync"
)

// link is the TCP relay through which one agent reaches the hub, so that it can be cut.
type link struct {
	listener net.Listener
	target   string

	mu    sync.Mutex
	up    context.Context
	sever context.CancelFunc
}

func startLink(target string) (*link, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &link{listener: listener, target: target}
	l.heal()
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go l.relay(conn)
		}
	}()
	return l, nil
}

func (l *link) url() string { return "https://" + l.listener.Addr().String() }

func (l *link) relay(agent net.Conn) {
	defer agent.Close()
	l.mu.Lock()
	ctx, done := context.WithCancel(l.up)
	l.mu.Unlock()
	defer done()
	hub, err := new(net.Dialer).DialContext(ctx, "tcp", l.target)
	if err != nil {
		return
	}
	defer hub.Close()
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(gate{ctx, to}, from)
		done()
	}
	go pipe(hub, agent)
	go pipe(agent, hub)
	<-ctx.Done()
}

// gate passes nothing once the link is cut, although its connections close a moment later.
type gate struct {
	ctx context.Context
	io.Writer
}

func (g gate) Write(p []byte) (int, error) {
	if err := g.ctx.Err(); err != nil {
		return 0, err
	}
	return g.Writer.Write(p)
}

func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sever()
}

func (l *link) heal() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.up == nil || l.up.Err() != nil {
		l.up, l.sever = context.WithCancel(context.Background())
	}
}

func (l *link) close() {
	_ = l.listener.Close()
	l.cut()
}
