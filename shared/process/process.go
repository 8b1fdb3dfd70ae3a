// Package process holds what the hub and the agent share as programs: flags, logging and the manager.
package process

import (
	"flag"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"flotilla.dev/shared/api"
	"flotilla.dev/shared/version"
)

// Options are the flags that both programs take.
type Options struct {
	// Namespace is the namespace that the program runs in.
	Namespace string

	name           string
	metricsAddress string
	probeAddress   string
	pprofAddress   string
	leaseDuration  time.Duration
	logLevel       slog.Level
}

// ParseFlags parses the command line, with any flags that the caller has defined, and sets up logging.
func ParseFlags(name string) Options {
	o := Options{name: name}
	flag.StringVar(&o.Namespace, "namespace", "flotilla-system", "the namespace that this program runs in")
	flag.StringVar(&o.metricsAddress, "metrics-address", "0", "where to serve Prometheus metrics; 0 turns them off")
	flag.StringVar(&o.probeAddress, "probe-address", "0", "where to serve /healthz and /readyz; 0 turns them off")
	flag.StringVar(&o.pprofAddress, "pprof-address", "0", "where to serve Go's profiles; 0 turns them off")
	flag.DurationVar(&o.leaseDuration, "leader-lease", 30*time.Second, "how long a dead leader holds up the next; 0 turns leader election off")
	flag.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "debug, info, warn or error")
	printVersion := flag.Bool("version", false, "print the version and exit")
	flag.Parse()
	if *printVersion {
		fmt.Println(name, version.Version)
		os.Exit(0)
	}
	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: o.logLevel}))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	// Helm prints values through the standard logger.
	log.SetOutput(io.Discard)
	return o
}

// NewManager connects to the program's own cluster.
func (o Options) NewManager(caching cache.Options) (ctrl.Manager, error) {
	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, err
	}
	// The number of workers bounds the requests in flight, and the API server shares itself out fairly.
	config.QPS = -1
	config.UserAgent = o.name + "/" + version.Version
	config.WarningHandler = rest.NoWarnings{}
	// A stray read must not start caching the content of every Secret.
	caching.ReaderFailOnMissingInformer = true
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:                        api.NewScheme(),
		Cache:                         caching,
		Metrics:                       metricsserver.Options{BindAddress: o.metricsAddress},
		HealthProbeBindAddress:        o.probeAddress,
		PprofBindAddress:              o.pprofAddress,
		LeaderElection:                o.leaseDuration > 0,
		LeaderElectionID:              o.name,
		LeaderElectionNamespace:       o.Namespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &o.leaseDuration,
		RenewDeadline:                 new(o.leaseDuration * 2 / 3),
		RetryPeriod:                   new(o.leaseDuration / 8),
	})
	if err != nil {
		return nil, err
	}
	if err := manager.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return nil, err
	}
	return manager, manager.AddReadyzCheck("ping", healthz.Ping)
}

// LiveClient returns a client that never reads from the manager's cache.
func LiveClient(manager ctrl.Manager) (client.Client, error) {
	return client.New(manager.GetConfig(), client.Options{HTTPClient: manager.GetHTTPClient(), Scheme: manager.GetScheme(), Mapper: manager.GetRESTMapper()})
}

// ExitOn ends the program if err is set.
func ExitOn(err error) {
	if err != nil {
		ctrl.Log.Error(err, "Exiting")
		os.Exit(1)
	}
}
