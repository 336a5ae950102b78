package report_test

import (
	"bytes"
	"slices"
	"strconv"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const (
	background = "getComputedStyle(document.body).backgroundColor"
	allRuns    = "nightly / train,nightly / extract,nightly / score,nightly / publish"
)

var runNames = visible(".run summary > :first-child")

func TestInChromium(t *testing.T) {
	browser := startChromium(t)

	t.Run("the verdict and what was not proved come first", func(t *testing.T) {
		b := open(browser, t, sample("nightly"))
		b.expect(visible("h1, h2"), "FAILED,Not proved,Findings,Runs,Cost of the proved runs,Chains and ledgers,Keys and expected heads")
		b.expect(visible("#unproved li > *"), "1,run with no signature,1,run still running,1,signed run withheld from the selection")
		b.do(chromedp.EmulateViewport(375, 700))
		b.expect("document.documentElement.scrollWidth <= innerWidth", "true")
	})

	t.Run("filters by keyboard", func(t *testing.T) {
		b := open(browser, t, sample("nightly"))
		b.search("EXTRACT night")
		b.expect(runNames, "nightly / extract")
		b.expect(visible("#findings .tag"), "")
		b.expect(visible("output"), "Filtered: 1 of 6 listed rows")
		b.press(kb.Escape)
		b.expect(runNames, allRuns)
		b.press(kb.Tab + kb.ArrowDown)
		b.expect(runNames, "nightly / train")
		b.expect(visible("#findings .tag"), "corrupt")
	})

	t.Run("opens runs by keyboard", func(t *testing.T) {
		b := open(browser, t, sample("nightly"))
		b.do(chromedp.Focus("#run-1 summary"))
		b.press(kb.Enter)
		b.expect(visible(".run figcaption"), "")
		b.search(kb.Tab + kb.Tab + kb.Enter) // the finding's link to its run
		b.expect(visible("#run-1 .family text:first-of-type"), "nightly,extract,train,nightly")
		b.expect(visible("#run-1 .objects .bad .soft"), idOf(4).String()[:12]+" corrupt")
	})

	t.Run("follows dark mode, and prints on white", func(t *testing.T) {
		b := open(browser, t, sample("nightly"))
		b.emulate("screen", "light")
		b.expect(background, "rgb(246, 245, 241)")
		b.emulate("screen", "dark")
		b.expect(background, "rgb(20, 24, 27)")
		b.search("score")
		b.emulate("print", "dark")
		b.expect(background, "rgb(255, 255, 255)")
		b.expect("getComputedStyle(document.body).color", "rgb(30, 37, 41)")
		b.expect(visible("nav a, nav input, nav select, output"), "Filtered: 1 of 6 listed rows")
		if pdf, err := chromedp.Run(b.ctx, chromedp.PrintToPDF()); err != nil || !bytes.HasPrefix(pdf, []byte("%PDF")) {
			t.Errorf("printed %d bytes: %v", len(pdf), err)
		}
	})

	t.Run("reads without script", func(t *testing.T) {
		b := open(browser, t, sample("nightly"))
		if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
			t.Fatal(err)
		}
		b.do(chromedp.Reload())
		b.expect(visible("search"), "")
		b.expect(runNames, allRuns)
	})

	t.Run("keeps markup as text, and asks for nothing", func(t *testing.T) {
		const markup = `"'></title></svg></script><img src=/x onerror="document.title=1"><b>`
		elements := "document.querySelectorAll('*').length"
		want := open(browser, t, sample("harmless")).value(elements)
		b := open(browser, t, sample(markup))
		b.expect(elements, want)
		b.expect(runNames+"[0]", markup+" / train")
		b.expect("document.title", "FAILED · Cairn audit")
		b.mu.Lock()
		if !slices.Equal(b.asked, []string{b.url}) {
			t.Errorf("the browser asked for %q", b.asked)
		}
		b.mu.Unlock()

		// Even script that got in could not reach the page's own server.
		b.expect("fetch('/leak').then(() => 'sent', () => 'refused')", "refused")
		b.mu.Lock()
		defer b.mu.Unlock()
		if !slices.Equal(b.received, []string{"/"}) {
			t.Errorf("the server was asked for %q", b.received)
		}
	})

	t.Run("summarises 100,000 runs", func(t *testing.T) {
		b := open(browser, t, crowded())
		if n, err := strconv.Atoi(b.value("document.querySelectorAll('*').length")); err != nil || n > 70_000 {
			t.Errorf("%d elements: %v", n, err)
		}
		b.search("shard-199")
		b.expect(runNames, "nightly / shard-199")
	})
}
