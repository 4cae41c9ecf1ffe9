version: "2"

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - testifylint
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        built-in-subscribers:
          files: ["**/report/**", "**/export/**", "**/xptitest/**", "**/internal/analysis/**", "**/internal/trace/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/weft/weft/internal/capture
              desc: subscribers see only notifications
            - pkg: github.com/weft/weft/internal/format
              desc: subscribers see only notifications
            - pkg: github.com/weft/weft/internal/source
              desc: subscribers see only notifications
            - pkg: github.com/weft/weft/internal/replay
              desc: subscribers see only notifications
        no-runtime-by-name:
          files: ["$all", "!**/adapter/**", "!**/recording/adapters.go", "!**/examples/**", "!**/bench/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/weft/weft/adapter
              desc: ask internal/trace/traits or the registry in internal/source/adapter
        contract:
          files: ["**/internal/source/adapter/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/weft/weft/adapter
              desc: the contract knows none of those that keep it
        model:
          files: ["**/report/model/**", "**/internal/trace/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/weft/weft/recording
              desc: it would pull in the recorder
        quantity:
          files: ["**/internal/quantity/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/dustin/go-humanize
        core:
          files:
            - "**/metadata/**"
            - "**/payload/**"
            - "**/stream/**"
            - "**/subscriber/**"
            - "**/xpti/**"
            - "**/internal/capture/clock/**"
            - "**/internal/capture/sched/**"
            - "**/internal/format/record/**"
            - "**/internal/goplace/**"
            - "**/internal/goruntime/**"
            - "**/internal/hashset/**"
            - "**/internal/parents/**"
            - "**/internal/recent/**"
            - "**/internal/shortcut/**"
            - "**/internal/trace/**"
            - "**/internal/capture/race/**"
            - "**/internal/capture/ring/**"
            - "**/internal/capture/goprobe/**"
            - "**/internal/capture/job/**"
            - "!$test"
          list-mode: strict
          allow:
            - $gostd
            - github.com/cespare/xxhash/v2
            - github.com/puzpuzpuz/xsync/v3
            - github.com/weft/weft/internal/capture/clock
            - github.com/weft/weft/internal/capture/goprobe
            - github.com/weft/weft/internal/capture/job
            - github.com/weft/weft/internal/format/record$
            - github.com/weft/weft/internal/goplace
            - github.com/weft/weft/internal/goruntime
            - github.com/weft/weft/internal/hashset
            - github.com/weft/weft/internal/parents
            - github.com/weft/weft/internal/recent
            - github.com/weft/weft/internal/shortcut
            - github.com/weft/weft/internal/capture/race
            - github.com/weft/weft/internal/capture/ring
            - github.com/weft/weft/internal/capture/sched
            - github.com/weft/weft/internal/trace
            - github.com/weft/weft/metadata
            - github.com/weft/weft/payload
            - github.com/weft/weft/stream
            - github.com/weft/weft/subscriber
  exclusions:
    presets: [std-error-handling]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
