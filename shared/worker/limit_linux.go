package worker

import (
	"os"
	"syscall"
)

// limitMemory makes allocations beyond the limit fail. RLIMIT_DATA counts the memory that Go has made
// writable, whereas RLIMIT_AS would count all the address space that it reserves.
func limitMemory(bytes int64) {
	// Both are best efforts: a lower limit that is already in force is as good.
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: uint64(bytes), Max: uint64(bytes)})
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
}
