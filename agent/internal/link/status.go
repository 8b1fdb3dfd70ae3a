package link

import (
	"context"
	"errors"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

// publish puts the state of the link where register can read it.
func (l *Link) publish(ctx context.Context, problem error) error {
	status := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: l.Namespace, Name: fleet.LinkConfigMap}}
	if problem != nil && !errors.Is(problem, errPending) {
		status.Data = map[string]string{fleet.KeyProblem: problem.Error()}
	}
	err := l.Local.Update(ctx, status)
	if apierrors.IsNotFound(err) {
		err = l.Local.Create(ctx, status)
	}
	return err
}

// Reached is a readiness check that passes once this process has read its work from the hub. It only reads, since
// a new agent must pass it while the old one still leads.
func (l *Link) Reached(request *http.Request) error {
	if l.reached.Load() {
		return nil
	}
	stored, err := l.load(request.Context(), credentialSecret)
	if err != nil {
		return err
	} else if stored.token == "" {
		return errNotRegistered
	}
	hub, err := dial(l.LocalConfig, stored)
	if err != nil {
		return err
	}
	defer hub.hangUp()
	if err := hub.List(request.Context(), &fleet.AssignmentList{}, client.InNamespace(stored.namespace), client.Limit(1)); err != nil {
		return err
	}
	l.reached.Store(true)
	return nil
}
