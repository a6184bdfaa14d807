about: Downloads Playwright's browsers, and expects Chromium's background calls to be blocked.
allow:
  - GET,HEAD cdn.playwright.dev
  - GET,HEAD playwright.download.prss.microsoft.com
  - GET,HEAD storage.googleapis.com/chrome-for-testing-public/**
deny:  # not accounts.google.com or www.google.com, which Google's own builds call too: pages need them
  - update.googleapis.com
  - clients2.google.com
  - android.clients.google.com
  - clientservices.googleapis.com
  - content-autofill.googleapis.com
  - optimizationguide-pa.googleapis.com
  - safebrowsing.googleapis.com
  - safebrowsingohttpgateway.googleapis.com
  - mtalk.google.com
  - "*.gvt1.com"
env:
  BREAKPAD_DUMP_LOCATION: "{home}/.cache/chromium-crashes"  # in place of ~/.config, which is read-only
