version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
  settings:
    errcheck:
      exclude-functions:
        # Messages to the terminal; data goes through checked writers.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: error-return
        - name: error-naming
        - name: indent-error-flow
        - name: receiver-naming
        - name: unreachable-code
  exclusions:
    rules:
      # Only io.EOF itself is a clean end: a wrapped one, as from a dropped connection, is a fault.
      - linters: [errorlint]
        path: ^(compress|input|internal/(base/bunzip|format|exec/migrate))/
        source: '[!=]= io\.EOF'
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
