//go:build !linux

package worker

// limitMemory has no hard limit to set outside Linux, where only the sandbox runs workers.
func limitMemory(int64) {}
