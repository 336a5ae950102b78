package client

import (
	"bufio"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/cairn/cairn/api"
)

// resumePause keeps a follower from spinning on a stream that breaks at once.
const resumePause = 20 * time.Millisecond

// Events yields ended runs in commit order, each once. When the connection
// breaks it resumes after the last one, with the retry time begun anew.
func (c *Client) Events(ctx context.Context, query api.EventQuery) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		for after := query.After; ; {
			values := given(url.Values{
				"after": {strconv.FormatUint(after, 10)}, "context": {query.Context}, "run": {query.Run},
				"follow": {strconv.FormatBool(query.Follow)},
			})
			var broken error
			asked := after
			err := c.do(ctx, request{method: http.MethodGet, path: "/v1/events?" + values.Encode()}, func(answer *answer) error {
				broken = readEvents(answer, func(event api.Event) bool {
					after = event.Number
					return yield(event, nil)
				})
				if broken != nil {
					return errFinal
				}
				return nil
			})
			switch {
			case err == nil, errors.Is(broken, errFinal):
				return
			case !errors.Is(err, errFinal):
			case !retriable(broken), !query.Follow && after == asked, c.retryTime == 0:
				err = broken
			default:
				time.Sleep(resumePause)
				continue
			}
			yield(api.Event{}, err)
			return
		}
	}
}

// readEvents returns errFinal if visit wants no more.
func readEvents(body io.Reader, visit func(api.Event) bool) error {
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return nil
		}
		var event api.Event
		if err == nil {
			err = json.Unmarshal(line, &event)
		}
		if err != nil {
			return err
		}
		if !visit(event) {
			return errFinal
		}
	}
}
