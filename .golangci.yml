version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard: # imports run one way: cmd, launcher, profiles, sandbox
      rules:
        # Mechanism knows no policy.
        sandbox:
          list-mode: lax
          files: ["**/sandbox/**", "!$test"]
          allow: [corral/sandbox]
          deny: [{ pkg: corral/ }]
        # The format knows nothing of approvals or sessions.
        profiles:
          list-mode: lax
          files: ["**/profiles/**", "!$test"]
          allow: [corral/profiles, corral/sandbox]
          deny: [{ pkg: corral/ }]
        # The protocol knows nothing else.
        protocol:
          list-mode: lax
          files: ["**/launcher/jsonrpc/*", "**/launcher/mcp/*", "!$test"]
          allow: [corral/launcher/jsonrpc]
          deny: [{ pkg: corral/ }]
        # Deciding needs only the table of clients, and the words of a policy.
        access:
          list-mode: lax
          files: ["**/launcher/access/*", "!$test"]
          allow: [corral/launcher/clients$, corral/sandbox$, corral/sandbox/hint]
          deny: [{ pkg: corral/ }]
        # It sees the disk only through what it is handed.
        pure:
          files: ["**/launcher/access/*", "!$test"]
          deny:
            - pkg: os$
            - pkg: os/exec
            - pkg: golang.org/x/sys/unix
        # The administrator's rules know no approval and no session.
        policy:
          list-mode: lax
          files: ["**/launcher/policy/*", "!$test"]
          allow: [corral/launcher/install, corral/profiles, corral/sandbox]
          deny: [{ pkg: corral/ }]
        # A plan shows nothing and starts nothing.
        plan:
          files: ["**/launcher/plan/*", "!$test"]
          deny:
            - pkg: corral/launcher/audit
            - pkg: corral/launcher/clients
            - pkg: corral/launcher/guard
            - pkg: corral/launcher/jsonrpc
            - pkg: corral/launcher/local
            - pkg: corral/launcher/review
            - pkg: corral/launcher/term
        # The log's lines on approvals are written for sessions and screens, and know neither.
        ledger:
          list-mode: lax
          files: ["**/launcher/ledger/*", "!$test"]
          allow:
            - corral/launcher/audit
            - corral/launcher/plan
            - corral/launcher/policy
            - corral/launcher/state
            - corral/launcher/term
            - corral/profiles$
          deny: [{ pkg: corral/ }]
        # The checks do not know how a server runs.
        guard:
          files: ["**/launcher/guard/*", "**/launcher/pins/*", "**/launcher/scan/*", "!$test"]
          deny:
            - pkg: corral/launcher/local
            - pkg: corral/launcher/plan
            - pkg: corral/launcher/review
            - pkg: corral/sandbox$
        # Fingerprints know no profile and no protocol.
        flow:
          list-mode: lax
          files: ["**/launcher/flow/*", "!$test"]
          allow: [corral/launcher/credential, corral/launcher/state, corral/launcher/wordlist]
          deny: [{ pkg: corral/ }]
        # A session approves and installs nothing.
        session:
          files: ["**/launcher/*.go", "**/launcher/start/*", "**/launcher/local/*", "**/launcher/remote/**", "!$test"]
          deny:
            - pkg: corral/launcher/clients
            - pkg: corral/launcher/install
            - pkg: corral/launcher/review
        # A login knows no profile and no session, and dials only with the client that it is given.
        login:
          list-mode: lax
          files: ["**/launcher/remote/login/*", "!$test"]
          allow: [corral/launcher/credential, corral/launcher/host, corral/launcher/state, corral/launcher/term, corral/sandbox/hint]
          deny: [{ pkg: corral/ }]
        # The wire knows no login and no profile. Of egress it knows only the error for a refused address.
        stream:
          list-mode: lax
          files: ["**/launcher/remote/stream/*", "!$test"]
          allow: [corral/launcher/await, corral/launcher/jsonrpc, corral/launcher/mcp, corral/sandbox/egress, corral/sandbox/hint]
          deny: [{ pkg: corral/ }]
        # Nothing points back up.
        below-the-session:
          files: ["**/launcher/*/**", "!$test"]
          deny:
            - pkg: corral/launcher$
    forbidigo:
      forbid:
        - pattern: ^(exec\.Command(Context)?|os\.StartProcess)$
          msg: only launcher/host runs a program unconfined
    misspell:
      ignore-rules: [netwrok] # the example of a mistyped key
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - linters: [forbidigo]
        path: ^(launcher/host|sandbox|integration)/|_test\.go$
      # Nothing can be done about a failed Close of what was only read, or a failed message.
      - linters: [errcheck]
        text: 'Error return value of `(.*\.Close|fmt\.Fprint.*)` is not checked'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
