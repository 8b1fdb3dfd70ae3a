package v1alpha1

const group = "landscaper.gardener.cloud/"

// Finalizer is on every Installation, Execution and DeployItem.
const Finalizer = "finalizer.landscaper.gardener.cloud"

// AnnotationOperation asks for one of the operations.
const (
	AnnotationOperation    = group + "operation"
	OperationReconcile     = "reconcile"
	OperationInterrupt     = "interrupt"
	OperationTestReconcile = "test-reconcile"
)

// Switches, which are on when their value is "true".
const (
	AnnotationDeleteWithoutUninstall = group + "delete-without-uninstall"
	AnnotationReconcileIfChanged     = group + "reconcile-if-changed"
	AnnotationDeleteIgnoreSuccessors = group + "delete-ignore-successors"
)

// What the hub writes on the children that it makes.
const (
	LabelEncompassedBy        = group + "encompassed-by"
	AnnotationSubinstallation = group + "subinstallation-name"
	LabelManagedBy            = "execution." + group + "managed-by"
	LabelItemName             = "execution." + group + "name"
	AnnotationDependsOn       = "execution." + group + "dependsOn"
)

// What the hub writes on the DataObjects and Targets that it makes.
const (
	LabelContext      = "data." + group + "context"
	LabelKey          = "data." + group + "key"
	LabelSource       = "data." + group + "source"
	LabelSourceType   = "data." + group + "sourceType"
	LabelJobID        = "data." + group + "jobid"
	LabelIndex        = "data." + group + "index"
	LabelTargetMapKey = "data." + group + "targetmapkey"
	AnnotationHash    = "data." + group + "hash"
)

// The types of DeployItem, and the type of Target that they deploy to.
const (
	TypeHelm          = group + "helm"
	TypeManifest      = group + "kubernetes-manifest"
	TypeMock          = group + "mock"
	TypeContainer     = group + "container"
	TargetTypeCluster = group + "kubernetes-cluster"
)
