// Command kubectl-flotilla is the kubectl plugin for a Flotilla hub.
package main

import (
	"os"

	"github.com/go-logr/logr"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the auth providers that kubectl has
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"flotilla.dev/hub/internal/cli"
)

func main() {
	ctrllog.SetLogger(logr.Discard())
	if cli.New().Execute() != nil {
		os.Exit(1)
	}
}
