version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # A Close whose error matters is called in line and checked.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'
      # Methods that satisfy an interface name parameters they do not use.
      - linters: [revive]
        text: '^unused-parameter'
      # Comments are for what a name cannot say, so none is demanded.
      - linters: [revive]
        text: '^exported: exported .* should have comment'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
