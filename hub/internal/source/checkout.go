package source

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// The limits on a checkout.
const (
	maxCheckout      = 1 << 30
	maxCheckoutFiles = 200_000
)

// Checkout is one revision of a Git or SVN repository, in a temporary folder. Close it after use.
type Checkout struct {
	Revision string
	// Root holds the files, and lets no path or link lead out of them. It is nil if the revision is the known one.
	Root *os.Root
	temp string
}

// Close deletes the folder.
func (c *Checkout) Close() {
	if c.Root != nil {
		_ = c.Root.Close()
	}
	_ = os.RemoveAll(c.temp)
}

// filler returns the revision that ref means. Unless that is the known one, it writes its files to the new
// folder dir. It may use the folder scratch.
type filler func(ctx context.Context, dir, scratch string) (revision string, err error)

func checkOut(ctx context.Context, known string, fill filler) (_ *Checkout, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, errors.New("the checkout took longer than the limit of "+fetchTimeout.String()))
	defer cancel()
	checkout := &Checkout{}
	if checkout.temp, err = os.MkdirTemp("", "flotilla-checkout-"); err != nil {
		return nil, err
	}
	dir := filepath.Join(checkout.temp, "files")
	if checkout.Revision, err = fill(ctx, dir, checkout.temp); err == nil && checkout.Revision != known {
		checkout.Root, err = os.OpenRoot(dir)
	}
	if err != nil {
		checkout.Close()
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, err
	}
	return checkout, nil
}
