package client

import (
	"context"
	"iter"
	"net/http"

	"github.com/cairn/cairn/api"
)

// Keys yields the trusted signers in order of name.
func (c *Client) Keys(ctx context.Context) iter.Seq2[api.Key, error] {
	return paged(ctx, c, "/v1/keys", nil, func(page api.Keys) ([]api.Key, string) { return page.Keys, page.Next })
}

// Key returns one trusted signer.
func (c *Client) Key(ctx context.Context, signer string) (api.Key, error) {
	return call[api.Key](ctx, c, request{method: http.MethodGet, path: "/v1/keys/" + segment(signer)})
}

// TrustKey binds a signer's name to a public key, in hex, for ever.
func (c *Client) TrustKey(ctx context.Context, signer, publicKey string) (api.Key, error) {
	return callJSON[api.Key](ctx, c, http.MethodPut, "/v1/keys/"+segment(signer), api.TrustRequest{PublicKey: publicKey})
}

// Signer returns the key that the repository signs with, or says why it cannot sign.
func (c *Client) Signer(ctx context.Context) (api.Key, error) {
	return call[api.Key](ctx, c, request{method: http.MethodGet, path: "/v1/signer"})
}

// SetSigner makes the repository trust a private key, given as an OpenSSH key
// file, and sign with it from now on. An empty signer is derived from the key.
func (c *Client) SetSigner(ctx context.Context, signer string, privateKey []byte) (api.Key, error) {
	return callJSON[api.Key](ctx, c, http.MethodPut, "/v1/signer", api.SignerRequest{Signer: signer, PrivateKey: string(privateKey)})
}
