// Package cli holds the commands of kubectl flotilla.
package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/shared/api"
	"flotilla.dev/shared/version"
)

// New returns the root command.
func New() *cobra.Command {
	flags := genericclioptions.NewConfigFlags(true)
	root := &cobra.Command{
		Use: "kubectl-flotilla", Short: "Manage a Flotilla fleet through its hub",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl flotilla"},
		Version:     version.Version, SilenceUsage: true,
	}
	flags.AddFlags(root.PersistentFlags())
	root.AddCommand(registerCommand(flags), unregisterCommand(flags), rotateCommand(flags), pushCommand(flags))
	return root
}

// connection is a client with the settings that it was made from.
type connection struct {
	client.Client
	config *rest.Config
}

func connect(flags *genericclioptions.ConfigFlags) (connection, error) {
	config, err := flags.ToRESTConfig()
	if err != nil {
		return connection{}, err
	}
	config.QPS = -1
	c, err := client.New(config, client.Options{Scheme: api.NewScheme()})
	return connection{c, config}, err
}

// say prints a line for people. A closed pipe is no reason to fail a change that has been made.
func say(out io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintf(out, format+"\n", args...)
}
