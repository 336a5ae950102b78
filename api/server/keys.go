package server

import (
	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec/fault"
	"github.com/cairn/cairn/receipts"
	"github.com/cairn/cairn/receipts/keys"
)

func replyKey(c *call, key receipts.Key, err error) error {
	if err != nil {
		return err
	}
	return reply(c, api.Key(key))
}

func (s *server) listKeys(c *call) error {
	listed := onWire(s.repo.Receipts.Keys(c.ctx, c.query.Get("after")), func(key receipts.Key) api.Key { return api.Key(key) })
	found, next, err := page(c, listed, func(key api.Key) string { return key.Signer })
	if err != nil {
		return err
	}
	return reply(c, api.Keys{Keys: found, Next: next})
}

func (s *server) getKey(c *call) error {
	key, err := s.repo.Receipts.Key(c.ctx, c.param("{signer}"))
	return replyKey(c, key, err)
}

func (s *server) trustKey(c *call) error {
	request, err := decode[api.TrustRequest](s, c)
	if err != nil {
		return err
	}
	key, err := s.repo.Receipts.Trust(c.ctx, c.param("{signer}"), request.PublicKey)
	return replyKey(c, key, err)
}

func (s *server) getSigner(c *call) error {
	signer, err := s.repo.Receipts.Signer(c.ctx)
	if err != nil {
		return err
	}
	return reply(c, api.Key(signer.Key()))
}

func (s *server) setSigner(c *call) error {
	request, err := decode[api.SignerRequest](s, c)
	if fault.CodeOf(err) == fault.Invalid { // its text may quote the key
		return fault.Errorf(fault.Invalid, `bad JSON body: want {"private_key": TEXT} and perhaps "signer"`)
	}
	if err != nil {
		return err
	}
	private, err := keys.Parse([]byte(request.PrivateKey))
	if err != nil {
		return err
	}
	key, err := s.repo.Receipts.SetSigner(c.ctx, request.Signer, private)
	return replyKey(c, key, err)
}
