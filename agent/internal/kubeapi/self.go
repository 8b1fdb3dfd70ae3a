package kubeapi

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// AgentName is the name of the agent's Deployment, account and role binding.
const AgentName = "flotilla-agent"

// AgentNeeds reports whether the agent in a namespace would stop working without an object.
// Nothing could repair that from the hub, so the agent deletes none of these.
func AgentNeeds(namespace string, object *unstructured.Unstructured) bool {
	switch object.GroupVersionKind().GroupKind().String() {
	case "Namespace":
		return object.GetName() == namespace
	case "Deployment.apps", "ServiceAccount":
		return object.GetNamespace() == namespace && object.GetName() == AgentName
	case "ClusterRoleBinding.rbac.authorization.k8s.io":
		return object.GetName() == AgentName
	}
	return false
}
