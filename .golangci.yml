version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard: # imports run one way: cmd, launcher, profiles, sandbox
      rules:
        sandbox:
          files: ["**/sandbox/**"]
          deny: [{ pkg: corral/launcher }, { pkg: corral/profiles }]
        profiles:
          files: ["**/profiles/**"]
          deny: [{ pkg: corral/launcher }]
    misspell:
      ignore-rules: [netwrok] # the example of a mistyped key
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # Nothing can be done about a failed Close of what was only read, or a failed message.
      - linters: [errcheck]
        text: 'Error return value of `(.*\.Close|fmt\.Fprint.*)` is not checked'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
