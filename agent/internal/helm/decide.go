package helm

import (
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/release"

	"flotilla.dev/agent/internal/releasestore"
)

// maxHistory is how many revisions stay, as with the Helm CLI.
const maxHistory = 10

// step is what a release needs next.
type step int

const (
	stepNone step = iota
	stepInstall
	stepUpgrade
	// stepYield waits for a Helm CLI that is at work on the release.
	stepYield
)

// decide names the next step from the history alone.
func decide(history releasestore.Revisions, fingerprint string, now time.Time, timeout time.Duration) step {
	last, marked, deployed := history.Last(), history.Marked(), history.Deployed()
	switch {
	case last == nil || last.Info.Status == release.StatusUninstalled:
		return stepInstall
	case last.Owner == "" && last.Info.Status.IsPending() && now.Sub(last.Info.LastDeployed.Time) < timeout:
		return stepYield
	case marked != nil && (marked.Fingerprint == fingerprint || marked.Content == fingerprint) && succeeded(marked) && deployed != nil && deployed.Version >= marked.Version:
		// A later revision was made by hand, and stays until the next change.
		return stepNone
	case slices.ContainsFunc(history, succeeded):
		return stepUpgrade
	default:
		// What never deployed is installed again, so that its install hooks run.
		return stepInstall
	}
}

func succeeded(r *releasestore.Revision) bool {
	return r.Info.Status == release.StatusDeployed || r.Info.Status == release.StatusSuperseded
}

// interrupted reports whether a revision's action never ended.
func interrupted(r *releasestore.Revision) bool {
	return r.Info.Status.IsPending() || r.Info.Status == release.StatusUninstalling
}

// inPlay returns the revisions whose objects may exist: the last that succeeded, and all after it.
func inPlay(history releasestore.Revisions) releasestore.Revisions {
	return history[max(0, slices.Index(history, history.Newest(succeeded))):]
}

// expendable returns the revisions to delete: a failure that the next revision repeats, so that retries
// do not push out the history, and the oldest beyond maxHistory unless they are in play.
func expendable(history releasestore.Revisions) (drop releasestore.Revisions) {
	var kept releasestore.Revisions
	for i, r := range history {
		if i+1 < len(history) && r.Fingerprint != "" && r.Fingerprint == history[i+1].Fingerprint &&
			r.Info.Status == release.StatusFailed && history[i+1].Info.Status == release.StatusFailed {
			drop = append(drop, r)
		} else {
			kept = append(kept, r)
		}
	}
	return append(drop, kept[:max(0, len(kept)-max(maxHistory, len(inPlay(kept))))]...)
}
