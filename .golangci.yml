version: "2"
run:
  build-tags: [integration]
  tests: true
  timeout: 15m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, forbidigo, misspell, nilerr, nolintlint, revive, rowserrcheck, unconvert, usestdlibvars]
  settings:
    forbidigo:
      analyze-types: true
      exclude-godoc-examples: false
      forbid:
        - pattern: ^rapid\.(Check|MakeCheck)$
          msg: use testpeer.Property, which is seeded
        - pattern: ^rand\.(N|Int\w*|Uint\w*|\w*Float\d+|Perm|Shuffle)$
          pkg: ^math/rand
          msg: draw from a seeded rand.New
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
