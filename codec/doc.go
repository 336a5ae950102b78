// Package codec reads, checks and writes objects.
//
// An object is an envelope, the map {data, type, version}, in the AIP
// deterministic encoding: canonical CBOR with only unsigned integers, bytes,
// text, arrays, maps with text keys, booleans and null. Its ID is the SHA-256
// of those bytes.
//
// [Parse] checks an envelope and finds its links. [NewArtifact] and the Encode
// methods make Cairn's own types, and the Decode functions read them.
// [WriteJSON] and [NewJSONReader] convert to and from the JSON view.
//
// A refusal is [fault.Invalid], [fault.ErrTooLarge] for size or
// [fault.ResourceLimit] for depth. The package touches no disk, clock or socket.
package codec
