name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yaml

  publish:
    needs: check
    runs-on: ubuntu-latest
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
    - uses: actions/checkout@v4
      with:
        persist-credentials: false
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        check-latest: true
        cache: false
    - name: Push the images, and write install.yaml
      run: |
        docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
        make push manifest REGISTRY="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" TAG="$GITHUB_REF_NAME"
    - name: Create the release
      run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/install.yaml
