package codec_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/cairn/cairn/codec"
)

// A directory that holds one file.
func Example() {
	file, err := codec.NewArtifact([]byte("hello\n"))
	if err != nil {
		log.Fatal(err)
	}
	dir, err := codec.State{Entries: []codec.Entry{{Name: "hello.txt", Kind: codec.KindFile, ID: file.ID}}}.Encode()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(dir.Type, "links to", dir.Links[0].ID)
	if err := codec.WriteJSON(os.Stdout, file.Bytes); err != nil {
		log.Fatal(err)
	}
	// Output:
	// cairn.state links to 32c145f1d399769c1c42e312035e8fcf6f958a347bae756109a7a2cb23a9b8b7
	// {"data":{"content":{"$bytes":"aGVsbG8K"}},"type":"cairn.artifact","version":1}
}

func ExampleNewJSONReader() {
	views := codec.NewJSONReader(strings.NewReader(`
{"type": "cairn.artifact", "version": 1, "data": {"content": {"$bytes": "aGVsbG8K"}}}
{"type": "example.score", "version": 1, "data": {"score": 0.5}}`), nil)
	for {
		envelope, err := views.Next()
		if err != nil {
			fmt.Println(err)
			return
		}
		object, err := codec.Parse(envelope)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(object.ID)
	}
	// Output:
	// 32c145f1d399769c1c42e312035e8fcf6f958a347bae756109a7a2cb23a9b8b7
	// line 3, column 59: a number must be an integer from 0 to 18446744073709551615, with no sign, fraction or exponent; write any other as text
}
