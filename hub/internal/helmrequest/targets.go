package helmrequest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	appv1 "flotilla.dev/shared/api/app/v1"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

// namedTarget returns the one cluster that a request names, or "" if it is for many.
func namedTarget(request *appv1.HelmRequest) string {
	if request.Spec.InstallToAllClusters {
		return ""
	}
	return cmp.Or(request.Spec.ClusterName, fleet.GlobalCluster)
}

func targets(request *appv1.HelmRequest, cluster *fleet.FleetCluster) bool {
	if name := namedTarget(request); name != "" {
		return cluster.Name == name
	}
	return !cluster.Spec.NamedOnly
}

func (r *reconciler) listClusters(ctx context.Context) ([]fleet.FleetCluster, error) {
	var list fleet.FleetClusterList
	err := r.client.List(ctx, &list, client.UnsafeDisableDeepCopy)
	clusters := slices.DeleteFunc(list.Items, func(cluster fleet.FleetCluster) bool { return cluster.DeletionTimestamp != nil })
	slices.SortFunc(clusters, func(a, b fleet.FleetCluster) int { return strings.Compare(a.Name, b.Name) })
	return clusters, err
}

func (p *pass) clusterNamed(name string) *fleet.FleetCluster {
	at, found := slices.BinarySearchFunc(p.clusters, name, func(cluster fleet.FleetCluster, name string) int { return strings.Compare(cluster.Name, name) })
	if !found {
		return nil
	}
	return &p.clusters[at]
}

func (p *pass) checkNamedTarget() error {
	if name := namedTarget(p.request); name != "" && p.clusterNamed(name) == nil {
		return fmt.Errorf("there is no cluster %q: add it with kubectl flotilla register %[1]s, or correct spec.clusterName", name)
	}
	return nil
}
