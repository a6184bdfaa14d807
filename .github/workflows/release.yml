name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - name: The tag is the version in CMakeLists.txt
        run: grep -F "project(postern VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      - run: scripts/archives
      - run: scripts/build deb && cp build-deb/postern_*.deb build-archives/release/
      - run: sha256sum postern_*.deb >>SHA256SUMS
        working-directory: build-archives/release
      - uses: actions/upload-artifact@v4
        with: {name: release, path: build-archives/release/}
  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: {name: release}
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
