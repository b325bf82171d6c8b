name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - {machine: x86_64, runner: ubuntu-22.04}
          - {machine: aarch64, runner: ubuntu-22.04-arm}
    runs-on: ${{ matrix.runner }}
    # Its static libraries need nothing newer than the wheels' glibc.
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: scripts/build-static ${{ matrix.machine }}
      - run: scripts/build-wheels ${{ matrix.machine }}
      - name: Try a wheel outside the checkout
        run: |
          python3 -m venv /tmp/user
          /tmp/user/bin/pip install --no-index --find-links dist layerscope
          cd /tmp
          user/bin/layerscope report "$GITHUB_WORKSPACE/samples/unet"
          user/bin/python -c "import layerscope; print(layerscope.load('$GITHUB_WORKSPACE/samples/unet'))"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.machine }}
          path: dist/

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
