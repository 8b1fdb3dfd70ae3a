// Package version holds the version of Flotilla's programs.
package version

// Version is set at link time for releases.
var Version = "0.1.0"
