// Package api gathers Flotilla's kinds into one scheme.
package api

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	appv1 "flotilla.dev/shared/api/app/v1"
	appv1alpha1 "flotilla.dev/shared/api/app/v1alpha1"
	appv1beta1 "flotilla.dev/shared/api/app/v1beta1"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
	landscaper "flotilla.dev/shared/api/landscaper/v1alpha1"
)

// NewScheme returns a scheme with Flotilla's kinds and those of Kubernetes.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		appv1.AddToScheme, appv1alpha1.AddToScheme, appv1beta1.AddToScheme, fleet.AddToScheme, landscaper.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}
