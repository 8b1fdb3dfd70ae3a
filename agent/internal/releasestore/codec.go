package releasestore

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"

	appv1alpha1 "flotilla.dev/shared/api/app/v1alpha1"
)

// maxUnpacked is above all that a rendering and a request's values can come to.
const maxUnpacked = 160 << 20

func encodeJSON(value any) ([]byte, error) {
	if chart, isChart := value.(*json.RawMessage); isChart && len(*chart) > 0 {
		return gzipOf(deflateChart(*chart)), nil
	}
	plain, err := json.Marshal(value)
	return gzipOf(deflate(plain)), err
}

func unpack(packed []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	// Whoever may write Secrets in a namespace can plant a bomb. So all but the small is measured before memory is spent.
	if len(packed) > 32<<10 {
		size, err := io.Copy(io.Discard, io.LimitReader(reader, maxUnpacked+1))
		if size > maxUnpacked {
			return nil, fmt.Errorf("it unpacks to more than the limit of %d MiB", maxUnpacked>>20)
		} else if err = cmp.Or(err, reader.Reset(bytes.NewReader(packed))); err != nil {
			return nil, err
		}
	}
	return io.ReadAll(reader)
}

// decodeJSON also takes data that was never compressed, and leaves value alone if there is none.
func decodeJSON(data []byte, value any) (err error) {
	if bytes.HasPrefix(data, gzipHeader[:3]) {
		if data, err = unpack(data); err != nil {
			return err
		}
	}
	if len(data) == 0 {
		return nil
	}
	return json.Unmarshal(data, value)
}

func statusOf(info release.Info) appv1alpha1.ReleaseStatus {
	format := func(t helmtime.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.UTC().Format(time.RFC3339Nano)
	}
	return appv1alpha1.ReleaseStatus{
		FirstDeployed: format(info.FirstDeployed), LastDeployed: format(info.LastDeployed), Deleted: format(info.Deleted),
		Description: info.Description, Status: info.Status.String(), Notes: info.Notes,
	}
}

func infoOf(status appv1alpha1.ReleaseStatus) release.Info {
	parse := func(text string) helmtime.Time {
		t, _ := helmtime.Parse(time.RFC3339, text) // an unset time is empty
		return t
	}
	return release.Info{
		FirstDeployed: parse(status.FirstDeployed), LastDeployed: parse(status.LastDeployed), Deleted: parse(status.Deleted),
		Description: status.Description, Status: release.Status(status.Status), Notes: status.Notes,
	}
}
