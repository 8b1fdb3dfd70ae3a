// Command flotilla-agent runs, on one cluster, the releases that a hub assigns to it.
package main

import (
	"context"
	"flag"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/agent/internal/assignment"
	"flotilla.dev/agent/internal/helm"
	"flotilla.dev/agent/internal/kubeapi"
	"flotilla.dev/agent/internal/link"
	"flotilla.dev/agent/internal/render"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
	"flotilla.dev/shared/process"
	"flotilla.dev/shared/worker"
)

var (
	concurrency   = flag.Int("concurrency", 16, "how many releases to work on at once, not counting those that wait")
	renderers     = flag.Int("renderers", 2, "how many charts to render at once, each in a process of its own")
	renderTimeout = flag.Duration("render-timeout", 30*time.Second, "the time limit for rendering one chart")
	renderMemory  = flag.Int64("render-memory", 2048, "the memory limit for rendering one chart, in MiB")
)

func main() {
	worker.ServeIfChild(render.Handlers)
	process.ExitOn(run(ctrl.SetupSignalHandler(), process.ParseFlags("flotilla-agent")))
}

func run(ctx context.Context, options process.Options) error {
	manager, err := options.NewManager(cache.Options{DefaultTransform: process.SlimMetadata})
	if err != nil {
		return err
	}
	config := manager.GetConfig()
	local, err := client.New(config, client.Options{HTTPClient: manager.GetHTTPClient(), Scheme: manager.GetScheme(), Mapper: manager.GetRESTMapper()})
	if err != nil {
		return err
	}
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	apis := kubeapi.NewDiscovery(server)
	for _, kind := range []schema.GroupVersionKind{
		{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"},
		{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"},
	} {
		if err := onChange(ctx, manager, kind, func(string, string) { apis.Changed() }); err != nil {
			return err
		}
	}
	joinChanged := make(chan struct{}, 1)
	err = onChange(ctx, manager, corev1.SchemeGroupVersion.WithKind("Secret"), func(namespace, name string) {
		if namespace == options.Namespace && name == fleet.JoinSecret && len(joinChanged) == 0 {
			joinChanged <- struct{}{}
		}
	})
	if err != nil {
		return err
	}

	pool := worker.NewPool(max(1, *renderers), worker.Limits{Time: *renderTimeout, Memory: *renderMemory << 20})
	defer pool.Close()
	engine, err := helm.NewEngine(config, local, apis, pool)
	if err != nil {
		return err
	}
	err = manager.Add(&link.Link{
		Local: local, LocalConfig: config, Namespace: options.Namespace, JoinChanged: joinChanged,
		KubernetesVersion: func() (string, error) {
			version, err := server.ServerVersion()
			if err != nil {
				return "", err
			}
			return version.GitVersion, nil
		},
		Serve: func(ctx context.Context, hub *link.Hub) {
			assignment.Run(ctx, hub, hub.Namespace, engine, max(1, *concurrency))
		},
	})
	if err != nil {
		return err
	}
	return manager.Start(ctx)
}

// onChange calls back whenever an object of a kind changes. It watches metadata only.
func onChange(ctx context.Context, manager ctrl.Manager, kind schema.GroupVersionKind, changed func(namespace, name string)) error {
	objects := &metav1.PartialObjectMetadata{}
	objects.SetGroupVersionKind(kind)
	informer, err := manager.GetCache().GetInformer(ctx, objects)
	if err != nil {
		return err
	}
	notify := func(object any) {
		if key, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
			changed(key.Namespace, key.Name)
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(_, object any) { notify(object) },
	})
	return err
}
