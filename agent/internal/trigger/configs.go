package trigger

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	rememberedConfigs = 16384
	// rewriteAfter keeps the agent out of a fight with a controller that strips data-hash from its Secrets.
	rewriteAfter = time.Minute
)

// configs knows the hashes of tracked configs. It watches only metadata, and keeps no data.
type configs struct {
	// cached has the metadata of all configs, and live reads and writes them.
	cached client.Reader
	live   client.Client

	mu     sync.Mutex
	recent *lru.Cache
}

type configKey struct {
	namespace string
	config
}

// reading is the last that was read of one config. Its lock makes many workloads share one request.
type reading struct {
	sync.Mutex
	hashes
	found           bool
	resourceVersion string
	at              time.Time
	// published is the hash last written to the config, and publishedAt when.
	published   string
	publishedAt time.Time
}

func (k configKey) metadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: string(k.kind)}, ObjectMeta: metav1.ObjectMeta{Namespace: k.namespace, Name: k.name},
	}
}

func (c *configs) readingOf(key configKey) *reading {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.recent.Get(key); ok {
		return known.(*reading)
	}
	fresh := &reading{}
	c.recent.Add(key, fresh)
	return fresh
}

// hashes returns those of a config, from a read that began after the given time and that no change is known to follow.
func (c *configs) hashes(ctx context.Context, key configKey, after time.Time) (h hashes, found bool, err error) {
	if len(validation.IsDNS1123Subdomain(key.name)) > 0 {
		return hashes{}, false, nil
	}
	watched := key.metadata()
	if err := c.cached.Get(ctx, client.ObjectKeyFromObject(watched), watched); client.IgnoreNotFound(err) != nil {
		return hashes{}, false, err
	}
	r := c.readingOf(key)
	r.Lock()
	defer r.Unlock()
	if r.resourceVersion != watched.ResourceVersion || !r.at.After(after) {
		if err := c.read(ctx, key, r); err != nil {
			return hashes{}, false, fmt.Errorf("reading %s: %w", key.config, err)
		}
	}
	return r.hashes, r.found, nil
}

func (c *configs) read(ctx context.Context, key configKey, into *reading) (err error) {
	var (
		began  = time.Now()
		name   = client.ObjectKey{Namespace: key.namespace, Name: key.name}
		object metav1.Object
		hashed hashes
	)
	if key.kind == kindSecret {
		secret := &corev1.Secret{}
		err = c.live.Get(ctx, name, secret)
		object, hashed = secret, hashOf(secret.Data, nil)
	} else {
		configMap, data := &corev1.ConfigMap{}, map[string][]byte{}
		err = c.live.Get(ctx, name, configMap)
		for key, text := range configMap.Data {
			data[key] = []byte(text)
		}
		object, hashed = configMap, hashOf(data, configMap.BinaryData)
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	into.hashes, into.found, into.resourceVersion, into.at = hashed, err == nil, object.GetResourceVersion(), began
	justWrote := into.published == hashed.current && time.Since(into.publishedAt) < rewriteAfter
	if into.found && object.GetAnnotations()[annotationDataHash] != hashed.current && !justWrote {
		c.publish(ctx, key, into)
	}
	return nil
}

// publish writes data-hash. That is for people, and never read back, so a failure stops no rollout.
func (c *configs) publish(ctx context.Context, key configKey, r *reading) {
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:%q}}}`, r.resourceVersion, annotationDataHash, r.current)
	written := key.metadata()
	if err := c.live.Patch(ctx, written, client.RawPatch(types.MergePatchType, patch), fieldOwner); err != nil {
		log.FromContext(ctx).V(1).Info("Cannot write data-hash", "config", key.String(), "err", err.Error())
		return
	}
	r.resourceVersion, r.published, r.publishedAt = written.ResourceVersion, r.current, time.Now()
}
