name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

env:
  RELEASES: ${{ github.server_url }}/${{ github.repository }}/releases

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: node_modules/deno/deno run -qA scripts/release.ts stamp "$RELEASES" "$GITHUB_REF_NAME"
      - run: npm run compile
      - name: Run the end-to-end tests against the binary
        run: AGENTGRID_BIN="$PWD/dist/binary/agentgrid" npm test
      - run: gzip -9n <dist/binary/agentgrid >"agentgrid-${{ matrix.platform }}.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.platform }}
          path: agentgrid-${{ matrix.platform }}.gz
          if-no-files-found: error

  assemble:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: node scripts/bootstrap.mjs
      - uses: actions/download-artifact@v5
        with:
          pattern: binary-*
          merge-multiple: true
          path: dist/release
      - run: node_modules/deno/deno run -qA scripts/release.ts stamp "$RELEASES" "$GITHUB_REF_NAME"
      - run: node_modules/deno/deno run -qA scripts/release.ts assemble dist/release
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist/release

  # The one job that may write runs none of the project's code.
  publish:
    needs: assemble
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: release
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          gh release create "$GITHUB_REF_NAME" release/* --verify-tag --generate-notes \
            --prerelease=${{ contains(github.ref_name, '-') }}
