package server

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cairn/cairn/api"
	"github.com/cairn/cairn/codec"
	"github.com/cairn/cairn/codec/fault"
)

// jsonWeight covers a JSON body, what it decodes to, and an answer as long.
const jsonWeight = 4

var strictJSON = json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(json.UnmarshalFromFunc(decodeID)))

// decodeID refuses null, which would otherwise be read as the zero ID.
func decodeID(decoder *jsontext.Decoder, id *codec.ID) error {
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != '"' {
		return errors.New("want an ID as a string")
	}
	*id, err = codec.ParseID(token.String())
	return err
}

// decode reads a JSON body strictly, whatever its Content-Type: curl's default
// is that of a form.
func decode[T any](s *server, c *call) (T, error) {
	return decodeWithin[T](c, bodyRule{"a JSON body", api.MaxJSONSize, s.working, jsonWeight})
}

func decodeWithin[T any](c *call, rule bodyRule) (value T, err error) {
	body, err := c.readBody(rule, &c.working)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(body, &value, strictJSON); err != nil {
		return value, fault.Errorf(fault.Invalid, "bad JSON body: %.300s", describeJSONError(err))
	}
	return value, nil
}

// describeJSONError speaks of the JSON, and not of Go's types.
func describeJSONError(err error) string {
	misfit, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return strings.TrimPrefix(err.Error(), "jsontext: ")
	case misfit.Err != nil:
		return fmt.Sprintf("at %.100q: %v", misfit.JSONPointer, misfit.Err)
	}
	return fmt.Sprintf("at %.100q: a value of the wrong type", misfit.JSONPointer)
}

func decodeIDs(s *server, c *call) ([]codec.ID, error) {
	request, err := decode[api.IDs](s, c)
	if err == nil && request.IDs == nil {
		err = errRequired("ids")
	}
	return request.IDs, err
}

func errRequired(member string) error {
	return fault.Errorf(fault.Invalid, "bad JSON body: the member %q is required", member)
}
