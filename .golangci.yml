version: "2"
run:
  build-tags: [integration]
  tests: true
  timeout: 15m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, misspell, nilerr, nolintlint, revive, rowserrcheck, unconvert, usestdlibvars]
  settings:
    misspell:
      locale: ""
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (^|/)internal/
        linters: [revive]
        text: "^exported:"
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
