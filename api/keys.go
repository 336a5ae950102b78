package api

// Key is a trusted signer.
type Key struct {
	Signer    string `json:"signer"`
	PublicKey string `json:"public_key"`       // hex
	Current   bool   `json:"current,omitzero"` // this repository signs with it
}

// Keys is a page of trusted signers, in order of name.
type Keys struct {
	Keys []Key  `json:"keys"`
	Next string `json:"next,omitzero"`
}

// TrustRequest binds a signer's name to a key for ever.
type TrustRequest struct {
	PublicKey string `json:"public_key"` // hex
}

// SignerRequest gives the repository the key to sign with from now on.
type SignerRequest struct {
	Signer     string `json:"signer,omitzero"` // default: derived from the key
	PrivateKey string `json:"private_key"`     // the text of an OpenSSH key file
}
