package report_test

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/cairn/cairn/repo/audit/verdict"
	"github.com/cairn/cairn/repo/report"
)

func render(t *testing.T, r *verdict.Report) []byte {
	t.Helper()
	var page bytes.Buffer
	if err := report.Write(&page, r); err != nil {
		t.Fatal(err)
	}
	return page.Bytes()
}

// startChromium returns the context of a headless browser.
func startChromium(t *testing.T) context.Context {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("chromium is not on PATH; install it to test the page in a browser")
	} else if err != nil {
		t.Fatal(err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WindowSize(1200, 900))
	ctx, cancel := context.WithTimeout(context.Background(), 90*time.Second)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// A tab shows one report.
type tab struct {
	*testing.T
	ctx context.Context
	url string

	mu       sync.Mutex
	asked    []string // what the browser set out to fetch
	received []string // what reached the server
}

func open(browser context.Context, t *testing.T, r *verdict.Report) *tab {
	t.Helper()
	page, b := render(t, r), &tab{T: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		b.note(&b.received, request.URL.Path)
		if _, err := w.Write(page); err != nil {
			t.Log(err)
		}
	}))
	t.Cleanup(server.Close)
	ctx, cancel := chromedp.NewContext(browser)
	t.Cleanup(cancel)
	b.ctx, b.url = ctx, server.URL+"/"
	b.do()
	requests := chromedp.Events(ctx, network.RequestWillBeSent)
	go func() {
		for event, err := range requests {
			if err != nil {
				return
			}
			b.note(&b.asked, event.Request.URL)
		}
	}()
	b.do(chromedp.Navigate(b.url))
	return b
}

func (b *tab) note(list *[]string, url string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	*list = append(*list, url)
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b *tab) press(keys string) {
	b.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// search presses the slash, and then the keys. The slash is one event, as from a
// keyboard: KeyEvent would type it even though the page took the key.
func (b *tab) search(keys string) {
	b.Helper()
	slash := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "/", Text: "/"}
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, slash); err != nil {
		b.Fatal(err)
	}
	b.press(keys)
}

// value returns what a JavaScript expression gives, as a string.
func (b *tab) value(expression string) string {
	b.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("Promise.resolve("+expression+").then(String)", chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatalf("%s: %v", expression, err)
	}
	return got
}

func (b *tab) expect(expression, want string) {
	b.Helper()
	if got := b.value(expression); got != want {
		b.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// visible is an expression for the texts of the matching elements that can be seen.
func visible(selector string) string {
	return `[...document.querySelectorAll("` + selector + `")].filter(e => e.checkVisibility()).map(e => e.textContent)`
}

func (b *tab) emulate(media, scheme string) {
	b.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media, Features: features}); err != nil {
		b.Fatal(err)
	}
}
