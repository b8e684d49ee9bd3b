// Package r2 writes objects to a Cloudflare R2 bucket. An object is replaced
// whole or not at all, so a write can always be repeated.
package r2

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/aws-http-auth/credentials"
	"github.com/aws/smithy-go/aws-http-auth/sigv4"
	v4 "github.com/aws/smithy-go/aws-http-auth/v4"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wakepurse/wakepurse/internal/web"
	"github.com/wakepurse/wakepurse/skilleval/internal/cloudflare"
)

const maxReplyBytes = 1 << 20

// Bucket is an R2 bucket. With a key pair it is written through the S3 API,
// and otherwise through the REST API with Token.
type Bucket struct {
	Account, Name                string
	AccessKeyID, SecretAccessKey string
	Endpoint                     string // of the S3 API; empty for the account's own
	Token                        string
	API                          string // empty for Cloudflare's own
}

// Check refuses a bucket that could not be written to. It sends nothing.
func (b Bucket) Check() error {
	_, err := b.url("key")
	return err
}

func (b Bucket) url(key string) (string, error) {
	names := strings.Split(key, "/")
	switch {
	case (b.AccessKeyID == "") != (b.SecretAccessKey == ""), b.AccessKeyID == "" && b.Token == "":
		return "", errors.New("it needs both halves of a key pair, or an API token")
	case b.Account == "" && (b.AccessKeyID == "" || b.Endpoint == ""):
		return "", errors.New("it needs the account's ID")
	case b.AccessKeyID == "":
		return cloudflare.URL(b.API, append([]string{"accounts", b.Account, "r2", "buckets", b.Name, "objects"}, names...)...)
	}
	if _, err := cloudflare.URL("", b.Account); err != nil && b.Endpoint == "" {
		return "", err
	}
	return cloudflare.URL(cmp.Or(b.Endpoint, "https://"+b.Account+".r2.cloudflarestorage.com"), append([]string{b.Name}, names...)...)
}

// Put stores data under key, which holds letters, digits, and "-_./".
func (b Bucket) Put(ctx context.Context, key, contentType string, data []byte) error {
	if err := b.put(ctx, key, contentType, data); err != nil {
		return fmt.Errorf("write %s to R2: %w", key, err)
	}
	return nil
}

func (b Bucket) put(ctx context.Context, key, contentType string, data []byte) error {
	url, err := b.url(key)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPut, url, bytes.NewReader(data))
	if err != nil {
		return web.Redact(err)
	}
	req.Header.Set("Content-Type", contentType)
	client := web.NewClient(web.Options{Retries: 3, Idempotent: true})
	defer client.CloseIdleConnections()
	if b.AccessKeyID == "" {
		_, err := cloudflare.Call[jsontext.Value](client, req, b.Token, maxReplyBytes)
		return err
	}
	hash := sha256.Sum256(data)
	err = sigv4.New(func(o *v4.SignerOptions) { o.DisableDoublePathEscape, o.AddPayloadHashHeader = true, true }).SignRequest(&sigv4.SignRequestInput{
		Request: req, PayloadHash: hash[:], Service: "s3", Region: "auto",
		Credentials: credentials.Credentials{AccessKeyID: b.AccessKeyID, SecretAccessKey: b.SecretAccessKey},
	})
	if err != nil {
		return err
	}
	reply, err := web.Do(client, req, maxReplyBytes)
	if err != nil || reply.OK() {
		return err
	}
	// Only the code is shown: the rest of an S3 error echoes the request.
	_, code, _ := strings.Cut(string(reply.Body), "<Code>")
	code, _, _ = strings.Cut(code, "<")
	return fmt.Errorf("HTTP %d %.60q: check the bucket's name and the key pair", reply.Status, code)
}
