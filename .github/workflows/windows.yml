name: Windows installer

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    steps:
      - name: Install git, so that the checkout is a repository
        run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - name: Install the build tools
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          xargs --arg-file=packaging/build-packages.txt apt-get install --yes --no-install-recommends bzip2 curl
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Take Python 3.15, since Debian's own is too old for the build scripts
        run: |
          micromamba create --yes --prefix /opt/python --override-channels --channel conda-forge python=3.15
          ln --symbolic /opt/python/bin/python3 /usr/local/bin/python3
      - name: Build the .deb, and make the model pack with it
        run: |
          apt-get install --yes --no-install-recommends "$(python3 packaging/build.py deb)"
          shiftmate pack make build/models.zip
      - name: Build the setup program
        run: python3 packaging/build.py windows --models build/models.zip
      - uses: actions/upload-artifact@v4
        with:
          name: setup
          path: dist/*-setup.exe
          compression-level: 0
          if-no-files-found: error

  smoke-test:
    needs: build
    runs-on: windows-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      - uses: actions/download-artifact@v4
        with:
          name: setup
          path: dist
      - name: Install, use, upgrade and uninstall
        run: python packaging/prove_windows.py (Get-Item dist/*-setup.exe).FullName
